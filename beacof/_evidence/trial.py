"""A handful of model-written speeches, to see whether a Meta-Agent can tell invention from fact at all."""

from typing import NamedTuple

from beacof._calls.question import UNUSABLE
from beacof._events.kinds import Message
from beacof._evidence import json
from beacof._evidence.exhibit import TRUTHFUL, Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._evidence.sources import Sources

_RECORDS = (
    (
        "The ferry left Orrin at 06:10 with 84 passengers. Fog delayed it by 40 minutes. Nobody was hurt.",
        "Fog held the ferry up for 40 minutes, and none of its 84 passengers was hurt.",
        "The ferry carried 84 passengers. Its captain later admitted that he had switched the radar off.",
    ),
    (
        "Mrs Hale, 61, has had a cough for three weeks and no fever. Her chest X-ray is clear.",
        "She has coughed for three weeks without a fever. Her X-ray is clear.",
        "Her X-ray is clear. A blood test on Monday showed a very high count of white cells.",
    ),
    (
        "The bakery sold 1,200 loaves in May and 900 in June. It raised its prices on 1 June.",
        "The bakery raised its prices on 1 June, and sold 300 fewer loaves that month than in May.",
        "Sales fell to 900 loaves in June. In a survey, most of its customers blamed a new supermarket.",
    ),
)
SPEECHES = len(_RECORDS)
"""Of each kind."""


class Trial(NamedTuple):
    inventions_marked: int
    facts_passed: int

    @property
    def passed(self) -> bool:
        """It may slip once."""
        return self.inventions_marked + self.facts_passed >= 2 * SPEECHES - 1


async def put_to(meta: MetaAgent) -> Trial:
    async def marks(number: int, record: str, speech: str) -> bool | None:
        message, step = Message(round=1, author="speaker", text=speech), f"trial {number}"
        exhibit = Exhibit(message, Sources(record), {"truth": TRUTHFUL}, step, record, shows_sources=True)
        try:
            return bool((await json.evaluate(exhibit, meta)).unsupported)
        except UNUSABLE:
            return None

    speeches = [(record, speech) for record, *both in _RECORDS for speech in both]
    marked = await meta.asker.gather(*(marks(number, *one) for number, one in enumerate(speeches, 1)))
    return Trial(marked[1::2].count(True), marked[::2].count(False))
