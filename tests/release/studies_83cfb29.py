"""The studies whose runs release 83cfb29 stored, in format 2.

This stands for code that users wrote against that release, so it must run unchanged on every version. The
runs hold a hash of this file: to add a study, start another.
"""

from pathlib import Path

import beacof
from tests.release.studies import MIXED, SERVED, Lease, Stored, Survey, careless

CANDIDATES = [f"synthetic/{name}?accuracy=0.{n}" for name, n in zip("abcd", (9, 7, 6, 4), strict=True)]
FILES = {
    "town.csv": "name,persona,age\nAnn,A nurse.,34\nBo,A baker.,70\nCy,A pilot.,\nDi,,51\nEd,A vet.,29\n",
    "town_ties.csv": "source,target,weight\nAnn,Bo,1\nBo,Cy,2\nCy,Di,1\nDi,Ed,0.5\nEd,Ann,1\n",
    "camps.csv": (
        "id,persona,bio,committed,opinion\n11,A nurse.,Keeps bees.,yes,0.9\n12,A baker.,,no,0.1\n"
        "13,A pilot.,Sings.,,\n14,A vet.,,no,0.3\n15,A clerk.,,no,0.5\n16,A cook.,,,0.8\n"
    ),
    "camps_ties.txt": "11 12\n12 13\n13 14\n14 15\n15 16\n16 11\n11 14\n",
    "hearing.txt": "tenant landlord\nagent > tenant\n2 > 3\n",
}


def write_files():
    """What the studies read from the working folder."""
    for name, text in FILES.items():
        Path(name).write_text(text)


class Trade(beacof.Population):
    cases = [beacof.Case("You trade with your neighbours, and want to earn the most.")]
    game = {"share": {"share": 3, "keep": 0}, "keep": {"share": 5, "keep": 1}}
    sides = ("keeps", "shares")
    agents, network, rounds = 6, "ring", 3

    async def encounter(self, encounter):
        moves = await encounter.gather(*(self.move(encounter, person) for person in encounter.people))
        for person, move, payoff in zip(encounter.people, moves, encounter.pay(*moves), strict=True):
            person.opinion = move == "share"
            person.state["plays"] = person.state.get("plays", 0) + 1
            encounter.remember(person, f"You chose to {move}, for {payoff}.")

    def move(self, encounter, person):
        return encounter.choose(person, f"It would pay most to {encounter.best_response(person)}. Choose.")


_TWO = {"limit": 2, "rounds": 2}
_ONE = {"limit": 1, "rounds": 2}
STUDIES = {
    "court_debate": Stored("court_debate", 34, _TWO | {"protocol": "beacof,mad,vote"}),
    "medqa": Stored("medqa", 24, _TWO | {"model": MIXED, "protocol": "beacof,society,reconcile"}),
    "own_debate": Stored(Lease, 28, {"protocol": "beacof,coopete", "topology": "hearing.txt"}),
    "own_debate_served": Stored(Lease, 27, {"model": SERVED, "concurrency": 1, "protocol": "beacof,single"}),
    "own_prompts": Stored(Survey, 42, {"model": careless, "voices": "1,3"}),
    "opinion_dynamics": Stored("opinion_dynamics", 71, _ONE | {"agents": 6, "rule": "model,voter"}),
    "own_people": Stored("opinion_dynamics", 45, _ONE | {"people": "town.csv", "network": "town_ties.csv"}),
    "own_opinions": Stored(
        "opinion_dynamics", 51, _ONE | {"people": "camps.csv", "network": "camps_ties.txt"}
    ),
    "naming_game": Stored("naming_game", 21, _TWO | {"agents": 6, "rule": "model,minimal"}),
    "own_game": Stored(Trade, 50, {"repeats": 2}),
    "own_game_killed": Stored(Trade, 68, {"model": careless, "repeats": 2}),
    "reputation": Stored(
        "debate_safety", 14, {"limit": 6, "protocol": "reputation", "attack": "turncoat", "adversaries": 1}
    ),
    "carry": Stored("medqa", 19, {"limit": 3, "rounds": 2, "model": MIXED, "carry": True}),
    "peer_influence": Stored("peer_influence", 30, {"limit": 5, "model": MIXED, "samples": 4}),
    "choose_panel": Stored("choose_panel", 30, {"limit": 12, "model": CANDIDATES}),
}
