"""Loading the prompt that a judge's entry names, and sizing what it renders."""

from collections.abc import Mapping, Sequence

from judgelab.sdk import Forecast, InputError, JudgeContext, Prompt

_BYTES_PER_TOKEN = 4
_TOKENS_AROUND_A_MESSAGE = 5


def load_prompt(name: str | None, context: JudgeContext, pattern: str | None = None) -> Prompt:
    if not context.fields:
        raise InputError("there is no field to show. Add a column to the items, or to `fields`.")
    return Prompt.load(
        name,
        folder=context.folder,
        shipped=context.prompts,
        rubric=context.rubric,
        fields=context.fields,
        verdict_pattern=pattern,
    )


def forecast_of(
    messages: Sequence[Mapping[str, str]], output_tokens: int, also: str = ""
) -> Forecast:
    """Counts bytes, as a tokenizer would have to be downloaded. `also` is billed, not shown."""
    if len(messages) == 1:
        prompt = messages[0]["content"]
    else:
        prompt = "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in messages)
    tokens = len((prompt + also).encode(errors="replace")) // _BYTES_PER_TOKEN
    return Forecast(
        prompt=prompt,
        input_tokens=tokens + _TOKENS_AROUND_A_MESSAGE * len(messages),
        output_tokens=output_tokens,
    )
