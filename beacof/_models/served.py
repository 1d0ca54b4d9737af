"""What all routes to a server share: doing without the parameters that it refuses."""

import abc
import functools
import json
import re
from collections.abc import Callable, Collection
from typing import Any

import attrs

from beacof._errors import StopRun
from beacof._models import llama_cpp, wire
from beacof._models.caching import PromptCache
from beacof._models.failures import no_logprobs
from beacof._models.interface import (
    LEAST_LIMIT,
    Call,
    NoTools,
    OutOfTokens,
    Refused,
    Rejected,
    Reply,
    Request,
    Route,
    Wanted,
    rough_prompt_tokens,
)
from beacof._models.spec import ModelSpec, keys

_OPTIONAL = {
    "response_format": re.compile(r"response.format|schema|structured output|grammar", re.I),
    "n": re.compile(
        r"(?<![\w\\])n\b|n_cmpl|one completion choice|[Mm]ultiple candidates|candidate_?[Cc]ount"
    ),
    "seed": re.compile(r"\bseed\b"),
    "max_tokens": re.compile(r"max_completion_tokens"),
    "top_p": re.compile(r"\btop_p\b"),
    "temperature": re.compile(
        r"temperature.{0,80}(support|deprecated|only be|must be|both)|support.{0,40}temperature", re.I
    ),
    "top_logprobs": re.compile(r"logprobs.{0,80}(less than|greater than|<=|at most|between|max)", re.I),
    "chat_template_kwargs": re.compile(r"chat_template|enable_thinking"),
    "reasoning_effort": re.compile(r"reasoning|thinking", re.I),
    "think": re.compile(r"\bthink"),
}
_ABOUT_TOOLS = re.compile(r"\btools?\b|tool.(?:choice|call|use)|function.call", re.I)
_THINKING = ("chat_template_kwargs", "reasoning_effort", "think")
_TOO_FEW = re.compile(r"max_\w*tokens.{0,40}(below minimum|at least|>= ?16|greater than or equal)", re.I)
_USUAL_TEMPERATURE = 1.0  # what a provider takes if none is sent
USUAL_LEAST = 1024
"""The shortest prefix that most providers cache, in tokens."""
_FEWER_LOGPROBS = 5
_NOTES = {
    "response_format": "takes no schema, so it was put in the prompt",
    "seed": "takes no seed, so none was sent",
    "temperature": "takes no temperature, so none was sent",
    "top_logprobs": f"gives the probabilities of {_FEWER_LOGPROBS} tokens, not of 20",
    **dict.fromkeys(_THINKING, "could not be told how much to think"),
}
_SHORTEST_KEY = 16  # characters; a shorter one is a placeholder, and may be an ordinary word


class Served(Route):
    def __init__(self, name: str, spec: ModelSpec) -> None:
        self._name, self._spec = name, spec
        self._refused: set[str] = set()
        self._least_limit, self._temperatures = 1, set[float | None]()
        self.cache = (
            PromptCache(None, USUAL_LEAST) if spec.price and spec.price.cache_read is not None else None
        )
        self._secrets = spec.secrets
        self._keys = [key for key in keys(self._secrets) if len(key) >= _SHORTEST_KEY]

    @abc.abstractmethod
    async def _post(self, body: wire.Body) -> Any:
        """The server's answer, decoded."""

    async def _takes_tools(self) -> bool:
        return True

    def _switch(self, think: bool) -> wire.Body:
        """What turns reasoning on or off."""
        return wire.template_switch(think)

    def insist_on(self, temperatures: Collection[float]) -> None:
        """Those that the user has set for the run, beside any in the model's table."""
        self._temperatures = {*temperatures, self._spec.temperature} - {None, _USUAL_TEMPERATURE}

    async def send(self, call: Call) -> Reply:
        if call.request.logprobs and "logprobs" in self._refused:
            return self._without_logprobs(call)
        if not self.cache:
            return await self._send(call, lambda body: body)
        async with self.cache.used(call) as use:
            return await self._send(call, functools.partial(self.cache.applied, use=use))

    async def _send(self, call: Call, cached: Callable[[wire.Body], wire.Body]) -> Reply:
        request, body = call.request, wire.body_of(call.request, self._spec)
        body |= llama_cpp.options(request, self._spec) if self._spec.small else {}
        if (think := wire.thinking(request, self._spec)) is not None:
            body = self._switch(think) | body
        if request.tools and ("tools" in self._refused or not await self._takes_tools()):
            raise NoTools(f"{self._name} takes no tools.")
        dropped = sorted(name for name in self._refused & body.keys() if not self._users(name, request))
        body["max_tokens"] = max(body["max_tokens"], self._least_limit)
        while True:
            try:
                data = await self._post(cached(_without(body, dropped)))
            except Refused:
                raise
            except (OutOfTokens, Rejected) as error:
                said = str(error).removeprefix(self._name)
                if body["max_tokens"] < LEAST_LIMIT and (type(error) is OutOfTokens or _TOO_FEW.search(said)):
                    self._least_limit = body["max_tokens"] = LEAST_LIMIT
                elif isinstance(error, OutOfTokens):
                    return _all_reasoning(request)
                elif request.tools and _ABOUT_TOOLS.search(said):
                    self._refused.add("tools")
                    raise NoTools(str(error)) from None
                elif blamed := self._to_drop(said, request, [name for name in body if name not in dropped]):
                    dropped.append(blamed)
                elif request.logprobs and "logprobs" in said.lower():
                    self._refused.add("logprobs")
                    return self._without_logprobs(call)
                else:
                    raise
            else:
                self._refused.update(dropped)  # only now, since a refusal may have had another cause
                notes = tuple(note for name, note in _NOTES.items() if name in dropped)
                return self._without_keys(wire.reply_of(data, request, notes))

    def _to_drop(self, said: str, request: Request, sent: Collection[str]) -> str | None:
        """Of the parameters that a refusal blames, one that is ours. The user's are never dropped."""
        blamed = [name for name in _OPTIONAL if name in sent and _OPTIONAL[name].search(said)]
        if ours := [name for name in blamed if not self._users(name, request)]:
            return ours[0]
        if blamed:
            raise StopRun(
                f"{self._name} does not take {self._users(blamed[0], request)} as it was set, and a run "
                f"without it would be another study. Change it or leave it out. It{said}"
            )
        return None

    def _users(self, name: str, request: Request) -> str:
        """The user's setting that a parameter carries, if it carries one."""
        spec = self._spec
        if name == "temperature":
            return f"temperature = {request.temperature:g}" * (request.temperature in self._temperatures)
        if name == "top_p":
            return f"top_p = {spec.top_p}" * (spec.top_p is not None)
        if name not in _THINKING or request.logprobs:
            return ""
        if spec.reasoning_effort and (name != "chat_template_kwargs" or spec.thinking is None):
            return f'reasoning_effort = "{spec.reasoning_effort}"'
        return f"thinking = {str(spec.thinking).lower()}" * (spec.thinking is not None)

    def _without_logprobs(self, call: Call) -> Reply:
        if not call.cue.trial:
            raise no_logprobs()
        return Reply("")

    def _without_keys(self, reply: Reply) -> Reply:
        def hidden(text: str) -> str:
            return functools.reduce(lambda text, key: text.replace(key, "[key]"), self._keys, text)

        called = (part for one in reply.tool_calls for part in (one.name, one.arguments))
        if not any(key in text for text in (*reply.texts, *reply.refusals, *called) for key in self._keys):
            return reply
        return attrs.evolve(
            reply,
            texts=[*map(hidden, reply.texts)],
            refusals=tuple(map(hidden, reply.refusals)),
            tool_calls=tuple(Wanted(hidden(one.name), hidden(one.arguments)) for one in reply.tool_calls),
        )


def _all_reasoning(request: Request) -> Reply:
    """The server reports no usage with that error, but the tokens were spent."""
    spent = request.n * request.max_tokens
    return Reply(
        [""] * request.n,
        cut=tuple(range(request.n)),
        prompt_tokens=rough_prompt_tokens(request),
        completion_tokens=spent,
        reasoning_tokens=spent,
    )


def _without(body: wire.Body, dropped: list[str]) -> wire.Body:
    if not dropped:
        return body
    kept = {name: value for name, value in body.items() if name not in dropped}
    if "max_tokens" in dropped:
        kept["max_completion_tokens"] = body["max_tokens"]
    if "top_logprobs" in dropped:
        kept["top_logprobs"] = _FEWER_LOGPROBS
    if "response_format" in dropped:
        *earlier, last = body["messages"]
        schema = json.dumps(body["response_format"]["json_schema"]["schema"], ensure_ascii=False)
        kept["messages"] = [*earlier, {**last, "content": f"{last['content']}\nJSON schema: {schema}"}]
    return kept
