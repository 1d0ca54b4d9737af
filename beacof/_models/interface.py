"""What goes to a model, what comes back, and the ways a call can fail."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, SupportsInt

import attrs

from beacof._data.open_answers import OpenAnswer
from beacof._errors import ModelError
from beacof._json import OPTIONAL, encodable
from beacof._models.reasoning import spoken
from beacof._models.spec import Price

Kind = Literal["external", "local", "synthetic", "recorded", "human"]
JSON_WANTED = "Reply in JSON: "
"""How the line of a prompt begins that shows the form of its reply."""


@attrs.frozen
class ToolSpec:
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON schema."""


@attrs.frozen
class Wanted:
    """A call of a tool that a model asks for."""

    name: str
    arguments: str
    """As it wrote them, which should be a JSON object."""


@attrs.frozen(kw_only=True)
class Request:
    """One chat request. A model of your own is an async function from this to a `Reply` or a string."""

    messages: tuple[Mapping[str, str], ...]
    """With the keys `role` and `content`."""
    temperature: float = 0.0
    max_tokens: int = 256
    seed: int = 0
    n: int = 1
    """How many samples are wanted. Return fewer, and the rest are asked for one by one."""
    schema: Mapping[str, Any] | None = None
    """The JSON schema of the reply, when it must be JSON."""
    logprobs: bool = False
    """Whether `Reply.first_token` is wanted."""
    prefill: str = ""
    """How the reply begins. Only a model whose table says `small` is given one."""
    sentences: int | None = None
    """The most sentences that a speech may have."""
    tools: tuple[ToolSpec, ...] = attrs.field(default=(), metadata=OPTIONAL)
    """Internal. A model of your own is asked for a tool's call by a schema."""
    # Stored replies are found by a hash of these fields, in this order. So that they still are, a new
    # field goes last and is marked `_json.OPTIONAL`.


def request_with(
    base: Request, max_tokens: int, messages: tuple[Mapping[str, str], ...], seed: int, n: int
) -> Request:
    """Every call makes such copies, and `attrs.evolve` takes twice as long."""
    return Request(
        messages=messages,
        temperature=base.temperature,
        max_tokens=max_tokens,
        seed=seed,
        n=n,
        schema=base.schema,
        logprobs=base.logprobs,
        prefill=base.prefill,
        sentences=base.sentences,
        tools=base.tools,
    )


def _encodable(texts: Any) -> tuple[str, ...]:
    given = (texts,) if isinstance(texts, str) else tuple(texts)
    if all(map(str.isascii, given)):
        return given
    return tuple(encodable(text) for text in given)


def _count(tokens: SupportsInt | None) -> int:
    """Clients give None for a count that they lack, and SQLite would keep a NumPy integer as bytes."""
    return int(tokens or 0)


@attrs.frozen
class Reply:
    """A model's samples, with what they used."""

    texts: tuple[str, ...] = attrs.field(converter=_encodable)
    cut: tuple[int, ...] = attrs.field(default=(), kw_only=True)
    """The positions in `texts` of those that ended at the token limit."""
    first_token: Mapping[str, float] | None = attrs.field(default=None, kw_only=True)
    """The likeliest first tokens, with their probabilities."""
    prompt_tokens: int = attrs.field(default=0, kw_only=True, converter=_count)
    completion_tokens: int = attrs.field(default=0, kw_only=True, converter=_count)
    cached_tokens: int = attrs.field(default=0, kw_only=True, converter=_count)
    notes: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    """What the route had to change, such as a dropped seed."""
    # Internal:
    refusals: tuple[str, ...] = attrs.field(default=(), kw_only=True, metadata=OPTIONAL)
    """If any sample was refused or filtered, the cause for each, and "" for the rest."""
    tool_calls: tuple[Wanted, ...] = attrs.field(default=(), kw_only=True, metadata=OPTIONAL)
    reasoning_tokens: int = attrs.field(default=0, kw_only=True, metadata=OPTIONAL)
    """Those among `completion_tokens` that are in no text."""
    written_tokens: int = attrs.field(default=0, kw_only=True, converter=_count, metadata=OPTIONAL)
    """Those among `prompt_tokens` that were written to the provider's cache."""
    cache_saving: float = attrs.field(default=0.0, kw_only=True, eq=False, repr=False, metadata=OPTIONAL)
    """What it would have cost more without that cache. A write alone makes this negative."""
    limit: int = attrs.field(default=0, kw_only=True, metadata=OPTIONAL)
    """The `max_tokens` that was sent, if it was not the request's."""
    seconds: float = attrs.field(default=0.0, kw_only=True, eq=False, repr=False, metadata=OPTIONAL)
    """How long the attempt that gave it took."""


def stamp(reply: Reply, name: Literal["limit", "seconds", "cache_saving"], value: float) -> Reply:
    """For the wrappers, on a reply that a route has just made and that nobody else holds yet."""
    object.__setattr__(reply, name, value)
    return reply


def cost_of(reply: Reply, price: Price) -> float:
    read = min(reply.cached_tokens, reply.prompt_tokens)
    written = min(reply.written_tokens, reply.prompt_tokens - read)
    return round(price.of(reply.prompt_tokens, reply.completion_tokens, read, written), 12)


class Layout(NamedTuple):
    """Which beginnings of a prompt other requests may share, as lengths in characters."""

    ends: tuple[int, ...] = ()
    """Where each of its stable parts ends."""
    recurs: tuple[int, ...] = ()
    """Those of them up to which a later request of its kind will be the same."""


class Asked(Protocol):
    """A question, as a recorded model looks its answer up."""

    @property
    def id(self) -> str: ...
    @property
    def options(self) -> Mapping[str, str]: ...
    @property
    def open_answer(self) -> OpenAnswer | None: ...


@attrs.frozen(kw_only=True)
class Cue:
    """What a prompt says, in the form that `synthetic` reads. No real model sees it."""

    own: Mapping[str, float] | None = None
    """Its own view, as weights by answer. By default it is drawn, and is right as often as `accuracy`."""
    peers: Mapping[str, float] | None = None
    """The answers that it has heard, by weight."""
    bound: str | None = None
    """The answer that it must argue for."""
    words: int | None = None
    """How long a real reply would be, for estimates of cost."""
    # Internal:
    strategy: str | None = None
    open: bool = False
    """Whether the answer is not one of several options."""
    labels: Sequence[str] = ()
    speech: str | None = None
    """The one that is being evaluated."""
    stakes: bool = False
    trial: bool = False
    """Whether the call only finds out if the model gives token probabilities."""
    aside: Sequence[str] = ()
    """Fields that are no part of the verdict."""
    case: Asked | None = None


class Call(NamedTuple):
    """A request on its way to a model."""

    model: str
    request: Request
    cue: Cue
    seat: str = ""
    step: str = ""
    sample: str = ""
    affinity: int = 0
    """Calls with the same affinity go to the same replica."""
    suspect: bool = False
    """Whether its episode has failed before, so that a refusal says nothing of the server."""
    needed: int = 0
    """The tokens that the answer itself takes. The rest of the request's limit is spare room."""
    outgrown: int = 0
    """A limit within which the model did not finish reasoning about this request."""
    truth: Any = None
    """The gold answer, which only `synthetic` reads."""
    layout: Callable[[], Layout] = Layout
    """Only a route with a cache works it out."""
    again: bool = False
    """Whether an earlier reply to this question could not be used."""


class Sender(Protocol):
    """A route, or a wrapper around another sender: one that records, retries, limits or budgets."""

    async def send(self, call: Call) -> Reply: ...


class Route(Sender):
    """One way to reach one model on one server. It makes one attempt, and neither retries nor records."""

    kind: Kind = "external"
    price: Price | None = None
    """The provider's listed price."""
    hosted = False
    """Whether it leads to a provider, and not to a server of the user's own."""
    one_sample = False
    """Whether it is known to ignore `Request.n`."""
    reasons: bool | None = False
    """Whether the model reasons, or None for a server that could hold any."""

    async def start(self) -> None:
        """Open whatever `send` needs."""

    async def self_hosted(self) -> bool:
        """Whether its server is one that gives log-probabilities and bills no call. Ask after `start`."""
        return False

    async def context(self) -> int | None:
        """How many tokens a prompt and its reply may have, if its server tells. Ask after `start`."""
        return None

    async def close(self) -> None:
        """Let go of what `start` opened."""


class Transient(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, *, throttled: bool = False, retry_after: float | None = None) -> None:
        """`throttled` says that fewer requests should be in flight."""
        super().__init__(cause)
        self.throttled = throttled
        self.retry_after = retry_after


class Unreachable(Transient):
    """Nothing is listening at the server's address."""


class Rejected(ModelError):
    """The server refused this request, and would again."""


class Refused(Rejected):
    """The model or a content filter would not answer."""


class NoTools(Rejected):
    """The server or the model has no tool calling of its own."""


class TooLong(ModelError):
    """The prompt and the room for its reply do not fit the model's context."""


class OverCap(TooLong):
    """The model cannot write as many tokens as the request allows."""


class OverRate(OverCap):
    """One request is larger than the account's limit for a whole minute."""


class OutOfTokens(Exception):
    """The limit was reached during reasoning, and the server says so with an error."""


LEAST_LIMIT = 16
"""Some of OpenAI's models refuse a lower `max_tokens`."""


def rough_tokens(text: str) -> int:
    """About how many tokens a text is, without a tokenizer."""
    return len(text.encode("utf-8", "replace")) // 4 + 1


def thought(reply: Reply, index: int) -> int:
    """About how many tokens one sample spent on reasoning, in its text or outside it."""
    text, count = reply.texts[index], len(reply.texts)
    said = spoken(text)
    if index in reply.cut and not said.strip():
        return reply.completion_tokens // count
    return reply.reasoning_tokens // count + (len(text) - len(said)) // 4


def rough_prompt_tokens(request: Request) -> int:
    tools = rough_tokens(str(request.tools)) if request.tools else 0
    return tools + sum(rough_tokens(message["content"]) for message in request.messages)


def with_usage(reply: Reply, request: Request, reasoning: int = 0) -> Reply:
    """For a reply that came without any. `reasoning` is the tokens that are in none of its texts."""
    return attrs.evolve(
        reply,
        prompt_tokens=rough_prompt_tokens(request),
        completion_tokens=sum(map(rough_tokens, reply.texts)) + reasoning,
        reasoning_tokens=reasoning or reply.reasoning_tokens,
        notes=(*reply.notes, "reported no usage, so its tokens are estimated from the text"),
    )
