"""Where litellm will send a model's requests, worked out without importing it.

A cached rerun needs the same keys as the first run, and must not wait seconds for litellm.
"""

import os
import re
from dataclasses import dataclass

from judgelab.sdk import Endpoint, InputError, quoted
from judgelab_judges.chat.access import displayed, is_local, key_in
from judgelab_judges.chat.options import ChatOptions

_BARE_NAMES = {"openai": re.compile(r"gpt-|chatgpt-|o\d|ft:"), "anthropic": re.compile(r"claude-")}
_OTHER_PREFIXES = {"bedrock": ("AWS",), "gemini": ("GOOGLE",), "huggingface": ("HF",)}
_ADDRESS = re.compile(r"_(API_BASE|BASE_URL|API_URL|ENDPOINT|URL)$")
_SECRET = re.compile(r"_(KEY|TOKEN|SECRET)(_|$)")


@dataclass(frozen=True, kw_only=True)
class Route:
    provider: str
    addresses: dict[str, str]
    """Whatever moves the requests away from the provider's own server, by where it was set."""
    endpoint: Endpoint
    has_key: bool


def route_of(options: ChatOptions) -> Route:
    provider = _provider(options.model)
    variables = _variables_of(provider)
    addresses = {name: url.rstrip("/") for name, url in variables.items() if _ADDRESS.search(name)}
    if options.api_base:
        addresses = {"api_base": options.api_base}
    urls = [url for url in addresses.values() if "://" in url]
    keys = [value for name, value in variables.items() if _SECRET.search(name)]
    keys += filter(None, [key_in(options.api_key_env)])
    fallback = filter(None, [key_in("OPENAI_API_KEY")])  # which several providers resort to
    endpoint = Endpoint(
        name=displayed(urls[0]) if urls else provider,
        local=bool(urls) and all(map(is_local, urls)),
        secrets=(*keys, *fallback),
    )
    return Route(provider=provider, addresses=addresses, endpoint=endpoint, has_key=bool(keys))


def _provider(model: str) -> str:
    prefix, slash, _ = model.partition("/")
    if slash:
        return prefix
    for provider, names in _BARE_NAMES.items():
        if names.match(model):
            return provider
    raise InputError(
        f"model {quoted(model)} names no provider. Write it as provider/model, such as "
        f"openai/{model} for a server with OpenAI's API."
    )


def _variables_of(provider: str) -> dict[str, str]:
    """litellm's variables begin with the provider's name, with or without its underscores."""
    stem = provider.removesuffix("_chat").removesuffix("_ai").removeprefix("custom_")
    stem = stem.removeprefix("text-completion-").removeprefix("aiohttp_").upper()
    prefixes = (stem, stem.replace("_", ""), *_OTHER_PREFIXES.get(provider, ()))
    # AZURE_STORAGE_URL, or AWS_SQS_ENDPOINT, has nothing to do with a model.
    names = re.compile(
        rf"({'|'.join(map(re.escape, prefixes))})(_?AI)?(_OPENAI|_BEDROCK_RUNTIME)?"
        rf"({_ADDRESS.pattern}|\w*{_SECRET.pattern})"
    )
    return {
        name: os.environ[name]
        for name in sorted(os.environ)
        if os.environ[name] and names.match(name)
    }
