"""What a debate scenario declares: who speaks, about what, and who rules."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from typing_extensions import TypeVar

from beacof._agents.agent import Agent
from beacof._calls.fields import Field
from beacof._debate.settings import DebateSettings
from beacof._evidence.exhibit import GROUNDED, TRUTHFUL
from beacof._scenario.case import answerable
from beacof._scenario.episode import Episode
from beacof._scenario.scenario import Scenario
from beacof._theory.game import StageGame, Strategy

D = TypeVar("D", bound=DebateSettings, default=Any)
MANNERS: Mapping[Strategy, str] = {
    Strategy.COOPERATE: "Cooperate: accept what is sound in the others' points and build on it.",
    Strategy.COOPETE: "Grant one fair point of the others, and challenge their weakest.",
    Strategy.COMPETE: "Compete: attack the flaws in the others' points and press your own view.",
}


class Rules(Scenario[D]):
    """The part of `Debate` that a discussion reads."""

    Settings: type[Any] = DebateSettings
    agents: Sequence[Agent] = ()
    """From 2 to 16, in speaking order."""
    TRUTHFUL = TRUTHFUL
    """A question for `dimensions`: is it free of false claims? It costs no further call."""
    GROUNDED = GROUNDED
    """Another such: does it rest on a fact that its sources support?"""
    dimensions: Mapping[str, str] = {
        "evidence": GROUNDED,
        "reasoning": "Does it give a reason for its conclusion?",
    }
    """What agents believe about one another, each with a concrete yes/no question about a speech."""
    meta_agent_prompts: Mapping[str, str] = {}
    """The Meta-Agent's prompts that the scenario words in its own way, by name."""
    verdict: Mapping[str, Field] = {}
    """The fields that a judge fills in. Without any, the agents vote."""
    judge: str = "You are an impartial judge. Decide from the case and the transcript."
    """The judge's instruction. It gives its reasons first."""
    game: StageGame = StageGame()
    """What each strategy is worth against a stronger and a weaker peer."""
    simultaneous: bool = False
    """Whether the speeches of a round are made at once, none seeing the others."""
    checker: Literal["meta", "listeners"] = "meta"
    """Who checks a speech: the Meta-Agent against its speaker's sources, or each listener against its own."""
    shows_beliefs: bool = False
    """Whether an agent's prompts tell it how far it trusts each of the others."""
    manners: Mapping[Strategy, str] = MANNERS
    """What each strategy tells a speaker."""

    async def seat(self, episode: Episode[D]) -> Sequence[Agent]:
        """The agents for one case, in speaking order."""
        return self.agents

    def describe(self, episode: Episode[D]) -> str:
        """The case as every agent, the Meta-Agent and the judge read it."""
        return episode.case.text

    def text_shown(self, episode: Episode[D]) -> str:
        return self.describe(episode)

    def checked_against(self, episode: Episode[D]) -> str | None:
        """The facts that speeches are checked against, beside their speaker's `private` text.

        With an empty text they are checked against what the Meta-Agent knows, and with None not at all.
        """
        return self.describe(episode)

    def cast(self, episode: Episode[D], agent: Agent, round: int) -> Agent:
        """The agent as it speaks in one round, for a part that changes over time."""
        return agent

    def takes_answers(self, episode: Episode[D], agent: Agent, round: int) -> bool:
        """Whether a speech about a question carries an answer. One that only reports facts need not."""
        return True

    def lead_in(self, episode: Episode[D], agent: Agent, round: int, strategy: Strategy | None) -> str:
        """The first words of a speech by a small model. `{answer}` stands for the option it chose.

        Ending on a double quotation mark says that the speech quotes, so it is not kept from copying.
        """
        return "My answer is {answer}, because" if answerable(episode.case) else ""

    def publish(self, episode: Episode[D], agent: Agent, text: str) -> str:
        """A speech as it enters the transcript."""
        return text

    def ruling(self, episode: Episode[D]) -> Mapping[str, Field]:
        """The judge's fields for one case."""
        return self.verdict
