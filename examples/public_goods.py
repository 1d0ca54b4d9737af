"""Public goods in fours: python -m sims examples/public_goods.py --set returns=0.5,1.5 --repeats 5"""

import attrs

import beacof


@attrs.frozen(kw_only=True)
class Settings(beacof.PopulationSettings):
    returns: float = 0.5
    """What each member, the giver too, gets from one coin in the pot."""


class PublicGoods(beacof.Population):
    Settings = Settings
    defaults = {"model": "none"}  # best responses need no model
    agents, group_size, rounds = 20, 4, 5
    sides = ("keeps", "gives")

    def game_for(self, episode):
        returns = episode.settings.returns
        return {
            "keep": lambda others: 1 + returns * others.count("give"),
            "give": lambda others: returns * (others.count("give") + 1),
        }

    async def encounter(self, encounter):
        moves = [encounter.best_response(person) for person in encounter.people]
        encounter.pay(*moves)
        for person, move in zip(encounter.people, moves, strict=True):
            person.opinion = move == "give"
