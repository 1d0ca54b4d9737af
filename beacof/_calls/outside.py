"""Work that is done outside any model, such as a tool's. It is stored and replayed like a reply."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import anyio.to_thread
import attrs
import orjson

from beacof._calls.asker import Asker
from beacof._code import code_hash
from beacof._json import encodable, from_json, to_json
from beacof._tasks import awaited


@attrs.frozen
class Outcome:
    result: Any = None
    """As JSON."""
    error: str = ""


def name_of(function: Callable[..., Any]) -> str:
    inner = function.func if isinstance(function, functools.partial) else function
    return str(getattr(inner, "__name__", type(inner).__name__))


async def run_once(
    asker: Asker,
    seat: str,
    step: str,
    name: str,
    function: Callable[..., Any],
    given: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    told: Callable[[Exception], str] | None = None,
) -> Outcome:
    """`given` is the arguments as JSON. An error is raised and not stored, unless it can be `told` in words.

    A plain function runs in a thread, so that it holds up no other call.
    """
    key = asker.result_key(name, seat, step, [given, code_hash([function], files=False)])
    if (stored := asker.recorder.recall(key, outside=True)) is None:
        work = functools.partial(function, *args, **kwargs)
        try:
            result = await (work() if inspect.iscoroutinefunction(function) else _in_thread(work))
        except Exception as error:
            if not told:
                raise
            stored = to_json(Outcome(error=encodable(told(error)))).decode()
        else:
            stored = to_json(Outcome(plain(result, lenient=bool(told)))).decode()
        asker.recorder.keep(key, name, stored)
    return from_json(stored, Outcome)


async def _in_thread(work: Callable[[], Any]) -> Any:
    return await awaited(await anyio.to_thread.run_sync(work))


def plain(value: Any, lenient: bool = False) -> Any:
    """As JSON. A model can read the `repr` of anything else, but a program cannot."""
    try:
        return orjson.loads(to_json(value))
    except TypeError:
        if not lenient:
            raise TypeError(f"what is stored may hold only what JSON can, not {value!r:.60}") from None
        return encodable(value if isinstance(value, str) else repr(value))
