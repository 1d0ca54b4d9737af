"""The chat-completions format, which all three real routes speak."""

import abc
import email.utils
import json
import math
import re
import time
from collections.abc import Mapping
from typing import Any

import attrs

from beacof._errors import StopRun
from beacof._models import llama_cpp
from beacof._models.interface import Call, Rejected, Reply, Request, Route, TooLong, Transient, with_usage
from beacof._models.spec import ModelSpec, keys

Body = dict[str, Any]
_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credit|funds)|credit balance", re.I)
_QUOTA = re.compile(r"exceeded your current quota", re.I)  # also said of quotas that renew each minute
_CROWDED = "Context size has been exceeded"  # llama-server: by all the requests in flight together
_BAD_KEY = re.compile(
    r"api.?key.{0,20}(not valid|invalid|must be set)|(invalid|missing).{0,20}api.?key", re.I
)
_MODERATED = re.compile(r"moderat|flagged|content.(policy|filter)", re.I)
_NO_MODEL = re.compile(r"model.{0,80}(not.found|not exist)|(unknown|invalid|no such) model", re.I)
_TOO_LONG = re.compile(
    r"context.?(length|size|window)|prompt is too long|maximum model length|input length", re.I
)
_OPTIONAL = {
    "response_format": re.compile(r"response.format|schema|structured output|grammar", re.I),
    "n": re.compile(r"(?<![\w\\])n\b|n_cmpl|one completion choice"),
    "seed": re.compile(r"\bseed\b"),
    "max_tokens": re.compile(r"max_completion_tokens"),
    "temperature": re.compile(r"temperature.{0,80}(support|deprecated)|support.{0,40}temperature", re.I),
}
_NOTES = {
    "response_format": "takes no schema, so it was put in the prompt",
    "seed": "takes no seed, so none was sent",
    "temperature": "takes no temperature, so none was sent",
}
_SHORTEST_KEY = 16  # characters; a shorter one is a placeholder, and may be an ordinary word


def body_of(request: Request, spec: ModelSpec) -> Body:
    body: Body = {
        "messages": list(request.messages),
        "temperature": request.temperature,
        "max_tokens": request.max_tokens,
        "seed": request.seed,
    }
    if request.prefill:
        body["messages"].append({"role": "assistant", "content": request.prefill})
    if spec.top_p is not None:
        body["top_p"] = spec.top_p
    if request.n > 1:
        body["n"] = request.n
    if request.logprobs:
        body |= {"logprobs": True, "top_logprobs": 20}
    if request.schema:
        form = {"name": "reply", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": form}
    return body


class Served(Route):
    """A route to a server. It learns which optional parameters are refused, and then does without them."""

    def __init__(self, name: str, spec: ModelSpec) -> None:
        self._name, self._spec = name, spec
        self._refused: set[str] = set()
        self._keys = [key for key in keys(spec.api_key_env) if len(key) >= _SHORTEST_KEY]

    @abc.abstractmethod
    async def _post(self, body: Body) -> Any:
        """The server's answer, decoded."""

    async def send(self, call: Call) -> Reply:
        request, body = call.request, body_of(call.request, self._spec)
        body |= llama_cpp.options(request, self._spec) if self._spec.small else {}
        dropped = sorted(self._refused & body.keys())
        while True:
            try:
                data = await self._post(_without(body, dropped))
            except TooLong:
                raise
            except Rejected as error:
                said = str(error).removeprefix(self._name)
                if request.logprobs and "logprobs" in said:
                    raise no_logprobs() from None
                left = (name for name in _OPTIONAL if name in body and name not in dropped)
                if not (blamed := next((name for name in left if _OPTIONAL[name].search(said)), None)):
                    raise
                dropped.append(blamed)
            else:
                self._refused.update(dropped)  # only now, since a refusal may have had another cause
                notes = tuple(note for name, note in _NOTES.items() if name in dropped)
                return self._without_keys(reply_of(data, request, notes))

    def _without_keys(self, reply: Reply) -> Reply:
        for key in self._keys:
            if any(key in text for text in reply.texts):
                reply = attrs.evolve(reply, texts=[text.replace(key, "[key]") for text in reply.texts])
        return reply


def _without(body: Body, dropped: list[str]) -> Body:
    if not dropped:
        return body
    kept = {name: value for name, value in body.items() if name not in dropped}
    if "max_tokens" in dropped:
        kept["max_completion_tokens"] = body["max_tokens"]
    if "response_format" in dropped:
        *earlier, last = body["messages"]
        schema = json.dumps(body["response_format"]["json_schema"]["schema"], ensure_ascii=False)
        kept["messages"] = [*earlier, {**last, "content": f"{last['content']}\nJSON schema: {schema}"}]
    return kept


def no_logprobs() -> StopRun:
    return StopRun(
        "This model gives no token probabilities, which reader=probe and estimator=logprob need. "
        "Start a run with the default reader and estimator, or use vLLM or llama-server."
    )


def reply_of(data: Any, request: Request, notes: tuple[str, ...] = ()) -> Reply:
    try:
        choices = data["choices"]
        texts = [_content(choice["message"].get("content")) for choice in choices]
        if any(choice.get("finish_reason") in ("error", "abort") for choice in choices):
            raise Transient("the server gave up part of the way through its reply")
        tokens = (choices[0].get("logprobs") or {}).get("content") if request.logprobs else None
        first: dict[str, float] | None = None
        if tokens:
            first = {}
            for entry in tokens[0]["top_logprobs"]:
                if (logprob := entry["logprob"]) is not None and math.isfinite(logprob):
                    first[entry["token"]] = first.get(entry["token"], 0.0) + math.exp(min(logprob, 0.0))
        if not texts:
            raise Transient("the server's reply had no choices")
        usage = data.get("usage") or {}
        cut = tuple(i for i, choice in enumerate(choices) if choice.get("finish_reason") == "length")
        if usage.get("prompt_tokens") is None or usage.get("completion_tokens") is None:
            return with_usage(Reply(texts, cut=cut, first_token=first, notes=notes), request)
        return Reply(
            texts,
            cut=cut,
            first_token=first,
            prompt_tokens=int(usage["prompt_tokens"]),
            completion_tokens=int(usage["completion_tokens"]),
            cached_tokens=int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0),
            notes=notes,
        )
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        raise Transient("the server's reply was not a chat completion") from None


def _content(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def failure(model: str, status: int, message: str, headers: Mapping[str, str]) -> Exception:
    """What an HTTP error means: stop the run, try again, or fail this one request."""
    said = f"HTTP {status}: {message}"
    wait = _retry_after(headers)
    if status == 402 or _NO_CREDIT.search(message) or (_QUOTA.search(message) and wait is None):
        return StopRun(f"The quota for {model} is used up ({said}). Add credit, then resume.")
    if status == 401 or (status == 403 and not _MODERATED.search(message)) or _BAD_KEY.search(message):
        return StopRun(f"The server refused the API key for {model} ({said}). Set a valid key, then resume.")
    if status in (404, 405) or 300 <= status < 400 or (status != 429 and _NO_MODEL.search(message)):
        return StopRun(
            f"The server does not know {model} ({said}). Check the model's name, and --api-base, "
            "which for openai/ and hosted_vllm/ usually ends in /v1."
        )
    if status == 413 or (status != 429 and _TOO_LONG.search(message) and _CROWDED not in message):
        return TooLong(f"The prompt is too long for {model} ({said}).")
    if status in (408, 409, 425, 429) or status >= 500:
        return Transient(said, throttled=status == 429, retry_after=wait)
    return Rejected(f"{model} refused a request ({said}).")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after") or ""
    try:
        seconds = float(value)
    except ValueError:
        date = email.utils.parsedate_tz(value)
        seconds = email.utils.mktime_tz(date) - time.time() if date else math.nan
    return max(seconds, 0.0) if math.isfinite(seconds) else None
