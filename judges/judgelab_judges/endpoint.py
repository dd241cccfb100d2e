"""A thin client for servers that speak OpenAI's chat API: vLLM, llama.cpp, Ollama and more."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from judgelab.sdk import (
    BatchClient,
    Endpoint,
    InputError,
    JudgeContext,
    JudgeType,
    Reply,
    Request,
    Task,
)
from judgelab_judges.batches.openai import OpenAIBatches
from judgelab_judges.chat import ChatJudge, Posted
from judgelab_judges.chat.complaint import Complaint, decoded
from judgelab_judges.chat.options import (
    ChatOptions,
    displayed,
    is_local,
    key_in,
    proxy_for,
    require_key,
)
from judgelab_judges.chat.usage import usage_of

if TYPE_CHECKING:
    import aiohttp

_OPENAI_HOST, _OPENAI_KEY = "api.openai.com", "OPENAI_API_KEY"
_PATH = "/chat/completions"
_JSON = json.JSONEncoder(check_circular=False)


class EndpointJudge(ChatJudge):
    _session: aiohttp.ClientSession

    def __init__(self, options: ChatOptions, context: JudgeContext) -> None:
        super().__init__(options, context)
        base = urlsplit(options.api_base or _base_in_environment())
        path = base.path.rstrip("/").removesuffix(_PATH)
        self._url = base._replace(path=path + _PATH).geturl()
        self._name = displayed(base._replace(path=path).geturl())
        self._is_openai = base.hostname == _OPENAI_HOST
        # OpenAI's key does not go to another company's server unless the user says so.
        takes_openai_key = self._is_openai or is_local(self._url) or not options.api_base
        self._key_variable = options.api_key_env or (_OPENAI_KEY if takes_openai_key else None)
        self._key = key_in(self._key_variable)
        self._authorization = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self.key_source = self._key_variable or "a variable that api_key_env names"
        secrets = (self._key,) if self._key else ()
        self.endpoint = Endpoint(name=self._name, local=is_local(self._url), secrets=secrets)

    def prepare(self, task: Task) -> Request:
        return {"url": self._url, "body": self.body(task)}

    def batch_client(self) -> BatchClient:
        return OpenAIBatches(self)

    async def open(self) -> None:
        import aiohttp

        if self._key_variable and (self._key or self.options.api_key_env or self._is_openai):
            require_key(self._key_variable)
        # The engine bounds both the calls in flight and the time of each.
        self._session = aiohttp.ClientSession(
            headers={"Content-Type": "application/json", **self._authorization},
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=proxy_for(self._url),
        )
        self._transport_errors = (aiohttp.ClientError, OSError)
        self._unreachable = aiohttp.ClientConnectorError

    async def close(self) -> None:
        await self._session.close()

    async def call(self, request: Request) -> Reply:
        data = _JSON.encode(request["body"]).encode()
        try:
            # A redirect would take the items to a server that the study does not name.
            async with self._session.post(self._url, data=data, allow_redirects=False) as response:
                text = (await response.read()).decode(errors="replace")
        except self._transport_errors as error:
            reason = f"{type(error).__name__}: {error}"
            was_sent = not isinstance(error, self._unreachable)
            raise self.unanswered(self._name, reason, was_sent=was_sent) from error
        return self._read(request, response.status, text or response.reason or "", response.headers)

    async def as_posted(self, request: Request) -> Posted:
        return Posted(self._url, self._authorization, request["body"])

    async def reply_to_response(self, request: Request, status: int, text: str) -> Reply:
        return self._read(request, status, text, {})

    def _read(self, request: Request, status: int, text: str, headers: Mapping[str, str]) -> Reply:
        answer = decoded(text)
        if status == 200 and (answer.get("choices") or not answer.get("error")):
            return self.reply(request, answer, usage_of(answer))
        complaint = Complaint(status, text, headers, request["body"])
        return self.reply_to_error(complaint, usage_of(answer))


def _base_in_environment() -> str:
    base = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE")
    if not base:
        raise InputError(
            "api_base is missing. Give the server's URL, such as http://127.0.0.1:8000/v1 or "
            f"https://{_OPENAI_HOST}/v1."
        )
    return base


JUDGE_TYPE = JudgeType(
    name="endpoint",
    summary="Any server with OpenAI's chat API, called directly. The fast path.",
    options=ChatOptions,
    load=EndpointJudge,
)
