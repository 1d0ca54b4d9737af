"""The voter model on a small world, with the mean opinion taken each round: beacof|mesa AGENTS ROUNDS FOLDER

Making the network and the agents is timed, and imports are not.
"""

import sys
import time
from pathlib import Path

import networkx as nx


def with_beacof(agents: int, rounds: int, folder: Path) -> None:
    import beacof

    class Voters(beacof.Population):
        def begin(self, people, episode):
            for place, person in enumerate(people):
                person.opinion = place % 2

    beacof.run(
        Voters, rule="voter", agents=agents, rounds=rounds, model="synthetic", report=False, out=folder
    )


def with_mesa(agents: int, rounds: int, folder: Path) -> None:
    import mesa

    class Voter(mesa.Agent):
        def step(self):
            self.opinion = self.random.choice(self.neighbours).opinion

    model = mesa.Model(seed=0)
    graph, voters = nx.watts_strogatz_graph(agents, 4, 0.1, 0), [Voter(model) for _ in range(agents)]
    for place, voter in enumerate(voters):  # plain lists are quicker than Mesa's own spaces
        voter.opinion, voter.neighbours = place % 2, [voters[other] for other in graph[place]]
    collector = mesa.DataCollector({"opinion": lambda _: sum(voter.opinion for voter in voters) / agents})
    for _ in range(rounds):
        model.agents.shuffle_do("step")
        collector.collect(model)


if __name__ == "__main__":
    library, agents, rounds, folder = sys.argv[1:]
    play = with_beacof if library == "beacof" else with_mesa
    play(10, 2, Path(folder, "warm-up"))
    began = time.perf_counter()
    play(int(agents), int(rounds), Path(folder, "run"))
    print(int(agents) * int(rounds) / (time.perf_counter() - began))
