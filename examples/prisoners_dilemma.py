"""The iterated prisoner's dilemma: python -m sims examples/prisoners_dilemma.py --set beliefs=true,false"""

import beacof


class PrisonersDilemma(beacof.Population):
    cases = [beacof.Case("You trade with your neighbours again and again, and want to earn the most.")]
    game = {"cooperate": {"cooperate": 3, "defect": 0}, "defect": {"cooperate": 5, "defect": 1}}
    sides = ("defects", "cooperates")
    agents, network, rounds = 12, "ring", 6

    async def encounter(self, encounter):
        moves = await encounter.gather(*(self.move(encounter, person) for person in encounter.people))
        payoffs = encounter.pay(*moves)
        for person, move, payoff in zip(encounter.people, moves, payoffs, strict=True):
            person.opinion = move == "cooperate"
            encounter.remember(person, f"With {encounter.other(person).name} you chose {move}, for {payoff}.")

    def move(self, encounter, person):
        prompt = "If both cooperate each gets 3, if both defect 1. A lone defector gets 5, and the other 0. "
        prompt += f"You meet {encounter.other(person).name}."
        if encounter.settings.beliefs:
            _, cooperates, _ = encounter.belief(person).mean  # after `payoff` come the actions
            prompt += f" You put the chance that they cooperate at {cooperates:.0%}."
        return encounter.choose(person, prompt)
