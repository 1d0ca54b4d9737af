"""What a user says after the start, in logs that hold only each model call's input and output."""

import itertools
from collections.abc import Iterable, Iterator

from beacof._data.logs.fields import Json

_TELLING = 20  # characters. A shorter output may turn up in anyone's words.


class LaterTurns:
    """Frameworks also hand an agent's words on as a user's. Those must not become a source."""

    def __init__(self) -> None:
        self._seen, self._outputs = set[str](), list[str]()

    def said(self, output: str) -> None:
        self._seen.add(output := output.strip())
        self._outputs += [output] * (len(output) >= _TELLING)

    def among(self, given: Iterable[tuple[str, str]]) -> Iterator[Json]:
        """From an input's roles and texts. What opens an input may have been written by another agent."""
        for role, text in itertools.dropwhile(lambda one: one[0] != "assistant", given):
            if role == "user" and (text := text.strip()) not in self._seen:
                self._seen.add(text)
                if not any(output in text for output in self._outputs):
                    yield {"role": "user", "content": text}
