"""From a file or a folder of logs to conversations."""

import contextlib
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from beacof._data.limits import BadValue, listing, located, printable
from beacof._data.logs import autogen, inspect_logs, spans
from beacof._data.logs.chat import Chat, is_message, read_chat
from beacof._data.logs.fields import USUAL, Fields, Json, text_of
from beacof._data.logs.files import files_at, values_in
from beacof._data.questions.reading import current
from beacof._data.values import as_choice, as_options
from beacof._errors import InputError

Placed = tuple[Path, str, Json]
"""A conversation's record, after its file and its place there."""


@attrs.frozen
class Log:
    """One conversation."""

    id: str
    chat: Chat
    options: dict[str, str]
    gold: str | None


def read_logs(path: Path) -> list[Log]:
    """Those in which no agent says anything are named in a warning, and left out."""
    fields, logs, silent = Fields(current(USUAL).fields), [], []
    for file, place, record in _conversations(path, fields):
        with _at(file, place):
            log = _log(record, fields)
        if any(one.text and not one.from_user for one in log.chat.messages):
            logs.append((file, log))
        else:
            silent.append(f"{printable(file)}, {place}")
    if not logs:
        raise InputError(
            f"{printable(path)}: no agent says anything in it. If its fields have other names, give them, as "
            "in --field speaker=who --field text=said."
        )
    if silent:
        warnings.warn(f"No agent says anything in {listing(silent)}, so that is left out.", stacklevel=1)
    return [*_named(logs, path)]


@contextlib.contextmanager
def _at(file: Path, place: str) -> Iterator[None]:
    try:
        yield
    except BadValue as error:
        raise located(printable(file), place, error) from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = f"a part that its format has is missing or of the wrong kind ({error!r:.80})"
        raise located(printable(file), place, cause) from None


def _named(logs: list[tuple[Path, Log]], root: Path) -> Iterator[Log]:
    """By their own ids if those tell them apart, and else by file and position."""
    if all(log.id for _, log in logs) and len({log.id for _, log in logs}) == len(logs):
        yield from (log for _, log in logs)
        return
    counts, seen = Counter(file for file, _ in logs), Counter[Path]()
    for file, log in logs:
        seen[file] += 1
        parts = [text_of(file.relative_to(root).as_posix())] * root.is_dir()
        parts += [str(seen[file])] * (counts[file] > 1 or not parts)
        yield attrs.evolve(log, id=":".join(parts))


def _conversations(path: Path, fields: Fields) -> Iterator[Placed]:
    traced: list[spans.Span] = []  # a trace may be spread over files
    for file in files_at(path):
        if inspect_logs.is_inspect_log(file):
            yield from ((file, f"sample {one['id']}", one) for one in inspect_logs.conversations(file))
            continue
        loose: dict[str, list[Json]] = defaultdict(list)
        for place, value in values_in(file):
            with _at(file, place):
                records = [*_records(value, fields)]
                for number, record in enumerate(records, 1):
                    if spans.recognises(record):
                        traced += spans.spans_in(record)
                    elif _messages_of(record, fields) is not None:
                        yield file, place + f", conversation {number}" * (len(records) > 1), record
                    else:
                        loose[fields.text("conversation", record)].append(record)
        for name, messages in loose.items():
            first = {role: fields.get(role, messages[0]) for role in ("question", "options")}
            gold = fields.get("answer", messages[0], ["gold"])  # a message's own `answer` is its speaker's
            whole = {**first, "id": name, "answer": gold, "messages": messages}
            yield file, f"conversation {name}" if name else "its messages", _Plain(whole)
    if traced:
        with _at(path, "the traces"):
            yield from ((path, f"trace {one['id']}", _Plain(one)) for one in [*spans.conversations(traced)])


class _Plain(dict[str, Any]):
    """A conversation that was put together here, so that its own fields have their usual names."""


def _messages_of(record: Json, fields: Fields) -> list[Any] | None:
    found = record["messages"] if isinstance(record, _Plain) else fields.get("messages", record)
    found = autogen.thread_of(record) if found is None else found
    return found if isinstance(found, list) else None


def _records(value: Any, fields: Fields) -> Iterator[Json]:
    """Conversations, spans, and messages that stand by themselves."""

    def stands_alone(one: Any) -> bool:
        return isinstance(one, dict) and (spans.recognises(one) or _messages_of(one, fields) is not None)

    if isinstance(value, list):
        if any(isinstance(one, list) or stands_alone(one) for one in value):
            yield from (record for one in value for record in _records(one, fields))
        elif any(isinstance(one, dict) and fields.text("conversation", one) for one in value):
            yield from value
        else:
            yield _Plain(messages=value)
    elif not isinstance(value, dict):
        raise BadValue("this is neither a conversation nor a message")
    elif (
        len(lists := [one for one in value.values() if isinstance(one, list) and any(map(stands_alone, one))])
        == 1
    ):
        yield from _records(lists[0], fields)
    elif stands_alone(value) or is_message(value, fields):
        yield value
    else:
        raise BadValue(
            f"no messages were found among the fields {listing([*value])}. Name their list with "
            "--field messages=NAME, or a message's parts with --field speaker=NAME and --field text=NAME"
        )


def _log(record: Json, fields: Fields) -> Log:
    own = Fields() if isinstance(record, _Plain) else fields
    chat = read_chat(_messages_of(record, fields) or (), fields, own.text("question", record))
    try:
        options = as_options(given) if (given := own.get("options", record)) else {}
    except BadValue as error:
        raise BadValue(f"`options` {error}") from None
    options, gold = {key: text_of(text) for key, text in options.items()}, own.text("answer", record) or None
    try:
        return Log(
            own.text("id", record), chat, options, as_choice(gold, options) if gold and options else gold
        )
    except BadValue as error:
        raise BadValue(f"`answer` {error}") from None
