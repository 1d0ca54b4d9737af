"""How a panel's members voted on cases whose right answer is known, and what that says of a new vote.

A reputation's weights suit the whole panel. What some of its members are worth without the rest cannot be
read off them, so a confidence comes from weights fitted anew for just those who answered.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Self

import attrs

from beacof._theory.reputation import Reputation, Votes

_RIGHT = 0
_MOST_LESSONS = 2000  # at the usual rate of forgetting, nothing is left of earlier ones
_ENOUGH_LESSONS = 50


@attrs.frozen
class Poll:
    """The votes on one case, without its words: 0 is the right answer, and the wrong ones count from 1."""

    votes: Mapping[str, int | None]
    options: int
    """How many there were, or 0 for an open question."""
    first: tuple[str, ...]
    """Those who were asked whatever the others said."""

    @classmethod
    def of(cls, votes: Votes, options: int, is_right: Callable[[str], bool], first: Iterable[str]) -> Self:
        wrong = [*dict.fromkeys(vote for vote in votes.values() if vote is not None and not is_right(vote))]
        numbers = {None: None} | {vote: number for number, vote in enumerate(wrong, 1)}
        return cls({name: numbers.get(vote, _RIGHT) for name, vote in votes.items()}, options, tuple(first))

    def speaks_for(self, members: frozenset[str]) -> bool:
        """One who is asked only when others disagree meets the hard cases, which misjudge it without them."""
        return members.issubset(self.first) or members == self.votes.keys()

    def labelled(self, members: Iterable[str]) -> tuple[Votes, Sequence[str], str]:
        """As `Reputation` takes a case, with the votes of those of `members` who were heard."""
        heard = {name: self.votes[name] for name in members if name in self.votes}
        votes = {name: None if vote is None else str(vote) for name, vote in heard.items()}
        return votes, [str(number) for number in range(self.options)], str(_RIGHT)


@attrs.frozen(eq=False)  # so that `refitted` can be cached by identity
class History:
    study: tuple[tuple[Poll, int], ...] = ()
    """The cases that the panel was chosen on, each kind with its count."""
    lessons: tuple[Poll, ...] = ()
    """Those that it has been told of since, the latest last."""

    @classmethod
    def of(cls, polls: Iterable[Poll]) -> Self:
        counts = Counter((tuple(poll.votes.items()), poll.options, poll.first) for poll in polls)
        return cls(tuple((Poll(dict(votes), size, first), n) for (votes, size, first), n in counts.items()))

    def after(self, lesson: Poll) -> Self:
        return attrs.evolve(self, lessons=(*self.lessons, lesson)[-_MOST_LESSONS:])

    def taught(self, reputation: Reputation, forgetting: float) -> Reputation:
        """That reputation once it has had the lessons, as far as they concern its members."""
        for lesson in self.lessons:
            if lesson.votes.keys() & reputation.members:
                reputation = reputation.learn(*lesson.labelled(reputation.members), forgetting)
        return reputation


@functools.lru_cache(maxsize=64)
def refitted(history: History, members: tuple[str, ...], forgetting: float) -> Reputation | None:
    """The reputation of these members as a panel of their own. None if too little is known of them."""
    these = frozenset(members)
    lessons = [(poll, 1) for poll in history.lessons if poll.speaks_for(these)]
    if not history.study and len(lessons) < _ENOUGH_LESSONS:
        return None
    ages = [*[len(lessons)] * len(history.study), *reversed(range(len(lessons)))]
    counts: dict[tuple[tuple[int | None, ...], int], float] = defaultdict(float)
    for (poll, count), age in zip([*history.study, *lessons], ages, strict=True):
        counts[tuple(poll.votes[name] for name in members), poll.options] += count * forgetting**age
    kinds = (Poll(dict(zip(members, votes, strict=True)), options, ()) for votes, options in counts)
    return Reputation.fit(members, (kind.labelled(members) for kind in kinds), [*counts.values()])
