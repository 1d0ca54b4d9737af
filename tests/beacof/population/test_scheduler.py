import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beacof._population.scheduler import EventScheduler

_PAIR = st.lists(st.integers(0, 7), min_size=2, max_size=2, unique=True).map(tuple)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(_PAIR, st.integers(0, 6)), max_size=40), st.integers(1, 8))
def test_each_person_meets_in_order_and_never_twice_at_once(plan, at_once):
    busy, lived, committed = set(), [], []

    async def play(number, pair):
        assert busy.isdisjoint(pair)
        assert len(busy) < 2 * at_once
        busy.update(pair)
        lived.extend((person, number) for person in pair)
        for _ in range(plan[number - 1][1]):
            await anyio.lowlevel.checkpoint()
        busy.difference_update(pair)
        return number

    anyio.run(EventScheduler([pair for pair, _ in plan], play, committed.append, at_once).run)
    assert committed == list(range(1, len(plan) + 1))
    assert sorted(lived, key=lambda entry: entry[0]) == sorted(lived)


@pytest.mark.anyio
async def test_an_encounter_waits_only_for_its_own_participants():
    last, ended = anyio.Event(), []

    async def play(number, pair):
        if number == 1:
            await last.wait()
        ended.append(number)
        if number == 100:
            last.set()
        return number

    with anyio.fail_after(30):
        await EventScheduler([(0, 1), (1, 2), *[(3, 4)] * 98], play, lambda _: None, 8).run()
    assert ended == [*range(3, 101), 1, 2]


@pytest.mark.anyio
async def test_a_failure_lets_what_is_running_end_and_begins_nothing():
    ended = []

    async def play(number, pair):
        if number == 2:
            raise KeyError(number)
        await anyio.sleep(0.01)
        ended.append(number)
        return number

    with pytest.raises(KeyError):
        await EventScheduler([(0, 1), (2, 3), (0, 4)], play, lambda _: None, 8).run()
    assert ended == [1]
