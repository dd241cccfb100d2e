"""Preparing and reading a chat completion. How it travels is left to a subclass."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from judgelab.sdk import (
    CallingJudge,
    Criterion,
    Forecast,
    InputError,
    JudgeContext,
    Judgment,
    Reply,
    Request,
    Status,
    Task,
)
from judgelab_judges.chat.logprobs import level_weights, require_distinct_starts
from judgelab_judges.chat.options import ChatOptions
from judgelab_judges.probabilities import with_probabilities
from judgelab_judges.prompts import forecast_of, load_prompt

_MOST_ALTERNATIVES = 20  # OpenAI's limit, and the default one of vLLM
_TOKENS_OF_A_SCORE, _TOKENS_OF_REASONING = 8, 120


def response_format(schema: dict[str, Any]) -> dict[str, Any]:
    described = {"name": "judgment", "strict": True, "schema": schema}
    return {"type": "json_schema", "json_schema": described}


class ChatJudge(CallingJudge):
    def __init__(self, options: ChatOptions, context: JudgeContext) -> None:
        self.options = options
        self.wants_logprobs = options.logprobs or options.params.get("logprobs") is True
        self._prompt_name = options.prompt or ("label" if options.logprobs else None)
        self._prompt = load_prompt(self._prompt_name, context, options.verdict_pattern)
        self._criteria_a_call = len(context.rubric.criteria) if options.one_call else 1
        self.params: dict[str, Any] = dict(options.params)
        if self.wants_logprobs:
            self.params = {"top_logprobs": _MOST_ALTERNATIVES, **self.params, "logprobs": True}
            self._check_logprobs(context)

    def body(self, task: Task) -> dict[str, Any]:
        body = {"model": self.options.model, "messages": self._prompt.messages(task)}
        schema = self._prompt.schema(task.criteria) if self.options.structured_output else None
        if schema is None:
            return {**body, **self.params}
        return {**body, "response_format": response_format(schema), **self.params}

    def forecast(self, request: Request) -> Forecast:
        body = request["body"]
        is_short = self._prompt_name in ("direct", "label")
        likely = self._criteria_a_call * (_TOKENS_OF_A_SCORE if is_short else _TOKENS_OF_REASONING)
        most = body.get("max_completion_tokens") or body.get("max_tokens")
        output_tokens = min(likely, most) if isinstance(most, int) and most > 0 else likely
        schema = json.dumps(body["response_format"]) if "response_format" in body else ""
        return forecast_of(body["messages"], output_tokens, also=schema)

    def parse(self, reply: Reply, criteria: Sequence[Criterion]) -> Sequence[Judgment]:
        details = reply.details or {}
        if refusal := details.get("refusal"):
            return [Judgment(Status.REFUSED, reasoning=str(refusal))] * len(criteria)
        judgments = self._prompt.read(reply.text, criteria, self._finish(reply, criteria[0]))
        if hidden := details.get("reasoning"):
            judgments = [
                each if each.reasoning else replace(each, reasoning=str(hidden))
                for each in judgments
            ]
        score, tokens = judgments[0].score, details.get("logprobs")
        if not (self.wants_logprobs and score and tokens):
            return judgments
        weights = level_weights(tokens, score, criteria[0])
        return [with_probabilities(judgments[0], weights, criteria[0])] if weights else judgments

    def _finish(self, reply: Reply, criterion: Criterion) -> str | None:
        """Under max_tokens: 1 a whole answer is reported as cut off."""
        is_whole_level = (
            reply.finish_reason == "length"
            and self.wants_logprobs  # so no level is the start of another
            and self._prompt.schema([criterion]) is None
            and bool(criterion.levels and criterion.score_of(reply.text))
        )
        return "stop" if is_whole_level else reply.finish_reason

    def _check_logprobs(self, context: JudgeContext) -> None:
        if self._criteria_a_call > 1:
            raise InputError("logprobs needs a call for each criterion. Drop `one_call`.")
        for criterion in context.rubric.criteria.values():
            require_distinct_starts(criterion)
