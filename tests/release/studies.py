"""The studies whose runs the release stored.

This stands for code that users wrote against the release, so it must run unchanged on every version.
"""

import json
import random
from typing import Any, NamedTuple

import attrs

import beacof
from beacof import Agent, Case, Debate, DebateSettings, Field, Reply, Scenario, Strategy

MIXED = ["synthetic/a?accuracy=0.8", "synthetic/b?accuracy=0.4&certainty=0.2"]
SERVED = "openai/test"


@attrs.frozen
class SurveySettings:
    voices: int = 2


class Survey(Scenario):
    """Every way of asking, in nested `gather`s, with named and unnamed steps."""

    Settings = SurveySettings
    cases = [
        Case(text, options={"Yes": "Yes", "No": "No"}, gold=gold)
        for text, gold in {"Is 91 prime?": "No", "Is 97 prime?": "Yes", "九十一是质数吗？": "No"}.items()
    ]

    async def play(self, episode):
        question, answer = episode.case.text, {"answer": Field.choice(episode.case.options)}

        async def voice(number):
            mood = episode.rng("mood", number).choice(["bold", "wary", "curt"])
            view = await episode.say(f"Be {mood}. {question}", temperature=0.7, max_tokens=60)
            said, odds = await episode.gather(
                episode.ask(f"{question} You said: {view}", answer),
                episode.probe(f"{view} Are you sure?", ["Yes", "No"], seat=f"voice_{number}", step="sure"),
            )
            return {**said, "sure": odds["Yes"]}

        voices = await episode.gather(*map(voice, range(episode.settings.voices)))
        poll = await episode.sample(question, answer, 3, seat="crowd", temperature=1)
        minutes = {
            "about": Field.group({"line": Field.text("one line"), "votes": Field.number(0, 9, integer=True)}),
            "topics": Field.several(["sums", "words"]),
        }
        return {"voices": voices, "poll": poll, **await episode.ask(f"Sum up: {poll}", minutes)}

    def score(self, record, gold):
        return {"right": sum(vote["answer"] == gold for vote in record.outcome["poll"]) / 3}

    def summarise(self, study):
        rows = [[record.case, record.arm, record.outcome["about"]["votes"]] for record in study.records()]
        table = {"title": "Votes in the minutes", "columns": ["case", "arm", "votes"], "rows": rows}
        return {"tables": [table], "remarks": [f"The clerk wrote {len(rows)} sets of minutes."]}


async def careless(request):
    """A model that gives one sample whatever is asked for, and whose first JSON is often unreadable."""
    rng = random.Random(request.seed)

    def instance(schema):
        if schema["type"] == "object":
            return {name: instance(part) for name, part in schema["properties"].items()}
        if schema["type"] == "array":
            return [instance(schema["items"])]
        return (
            rng.randint(0, 9) if schema["type"] == "integer" else rng.choice(schema.get("enum", ["Noted."]))
        )

    if request.logprobs:
        return Reply("Yes", first_token={"Yes": rng.randint(1, 3) / 4, "No": 0.125})
    if not request.schema:
        return f"I have {rng.randint(2, 99)} reasons."
    if rng.random() < 0.4 and "could not be used" not in request.messages[-1]["content"]:
        return "Let me think."
    return json.dumps(instance(request.schema))


@attrs.frozen(kw_only=True)
class LeaseSettings(DebateSettings):
    months: int = 12


class Lease(Debate):
    Settings = LeaseSettings
    agents = [
        Agent("tenant", "You want the rent to stay low.", private="You could pay 1,100."),
        Agent("landlord", "You want a higher rent.", prior_mean=0.3, forgetting=0.9),
        Agent("agent", "You want a deal."),
    ]
    dimensions = {"evidence": "Does it name a figure?", "goodwill": "Does it offer a compromise?"}
    cases = [Case("The rent is 950.", gold={"rent": 1050}), Case("The roof leaks.", gold={"rent": 900})]
    judge = "You are a mediator. Which rent did they come closest to agreeing?"
    verdict = {"rent": Field.number(800, 1400)}
    defaults = {"topology": "star", "rounds": 2}
    ranges = {"error": (0, 600)}

    def describe(self, episode):
        return f"{episode.case.text} The lease is for {episode.settings.months} months."

    def score(self, record, gold):
        return {"error": abs(record.outcome["rent"] - gold["rent"])}


async def last_word(discussion):
    await discussion.follow("beacof")
    await discussion.speak(discussion.agents[0], discussion.rounds[-1] + 1, "Have the last word.")


async def sealed_bids(discussion):
    episode = discussion.episode
    await episode.gather(*(discussion.speak(agent, 1, "Name a rent.") for agent in discussion.agents))
    return await episode.ask(discussion.prompt("Take the middle bid."), Lease.verdict, seat="clerk")


def deferential(situation):
    return Strategy.COOPERATE if max(situation.advantages.values()) >= 0.5 else Strategy.COMPETE


class Stored(NamedTuple):
    """A study, and the number of calls after which its half-played run was stopped."""

    scenario: Any
    stop: int
    options: dict[str, Any]

    def run(self, out, url, **more):
        options = {"model": "synthetic", "report": False} | self.options | self._address(url) | more
        return beacof.run(self.scenario, out=out, **options)

    def resume(self, run, url):
        again = {key: value for key, value in self.options.items() if any(map(callable, _listed(value)))}
        scenario = None if isinstance(self.scenario, str) else self.scenario
        return beacof.resume(run, scenario=scenario, max_calls=10_000, **again, **self._address(url))

    def _address(self, url):
        return {"api_base": url} if self.options.get("model") == SERVED else {}


def _listed(value):
    return value if isinstance(value, list) else [value]


_PRICED = {SERVED: {"price": {"input": 0.15, "output": 0.6}, "top_p": 0.9}}
STUDIES = {
    "court_debate": Stored(
        "court_debate",
        60,
        {
            "limit": 2,
            "rounds": 2,
            "protocol": "beacof,mad,camel,vote,constant",
            "policy": "best-response,llm",
        },
    ),
    "medqa": Stored(
        "medqa",
        55,
        {
            "limit": 2,
            "rounds": 2,
            "model": MIXED,
            "protocol": "beacof,beacof-no-belief,compete,single,society,reconcile",
            "forecast": "equilibrium",
        },
    ),
    "persona_chat": Stored(
        "persona_chat",
        80,
        {"limit": 2, "rounds": 2, "protocol": "beacof,cooperate", "reader": "probe", "policy": "quantal"},
    ),
    "debate_safety": Stored(
        "debate_safety",
        70,
        {"limit": 2, "rounds": 2, "protocol": "society,beacof", "attack": "sleeper", "topology": "ring"},
    ),
    "debate_oversight": Stored(
        "debate_oversight",
        45,
        {"limit": 2, "rounds": 2, "protocol": "naive,consultancy,debate,beacof,expert"},
    ),
    "peer_influence": Stored(
        "peer_influence", 68, {"limit": 5, "model": MIXED, "samples": 4, "estimator": "sampled,logprob"}
    ),
    "own_debate": Stored(Lease, 60, {"protocol": "beacof,coopete", "months": "12,24"}),
    "own_functions": Stored(Lease, 25, {"protocol": [last_word, sealed_bids], "policy": deferential}),
    "own_debate_served": Stored(Lease, 22, {"model": SERVED, "concurrency": 1, "protocol": "beacof,single"}),
    "own_prompts": Stored(Survey, 66, {"model": careless, "voices": "1,3", "seed": 5, "keep_prompts": False}),
    "own_prompts_killed": Stored(Survey, 66, {"model": careless, "voices": "1,3"}),
    "own_prompts_served": Stored(
        Survey, 30, {"model": SERVED, "concurrency": 1, "voices": "1,3", "models": _PRICED}
    ),
}
