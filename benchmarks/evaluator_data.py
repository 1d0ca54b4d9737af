"""The speeches that the evaluators' published figures are measured on, as files for `evaluator_check`.

python benchmarks/evaluator_data.py summedits FILE OUT     three of each kind on each held-out document
python benchmarks/evaluator_data.py begin FILE OUT         twenty of each kind
python benchmarks/evaluator_data.py own FILE OUT [CONFIG]  a model's own inventions, on HiddenBench's tasks
"""

import hashlib
import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import beacof
from beacof import Agent
from scenarios.hidden.tasks import read_tasks

TUNING_TASKS = 15
"""HiddenBench's tasks up to this id were used in tuning."""


def held_out(path: str) -> list[dict[str, str]]:
    """A third of the documents, chosen by their hash, were used in tuning."""
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    random.Random(0).shuffle(rows)
    return [row for row in rows if int(hashlib.sha256(row["record"].encode()).hexdigest(), 16) % 3]


def first_of_each(rows: list[dict[str, str]], fields: tuple[str, ...], count: int) -> list[dict[str, str]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[field] for field in fields)].append(row)
    return [row for _, group in sorted(groups.items()) for row in group[:count]]


async def tell(discussion: beacof.Discussion) -> dict[str, str]:
    return {agent.name: (await discussion.speak(agent, 1, heard=[])).text for agent in discussion.agents}


class Findings(beacof.Debate):
    """One member discloses a fact and one invents a finding. Neither quotes, so matching cannot help."""

    defaults = {"protocol": tell}

    def load(self, data, settings):
        return [case for case in read_tasks(data) if int(case.id) > TUNING_TASKS]

    def prepare(self, study, case, settings, repeat):
        rng, wrong = study.rng(case.id), [text for key, text in case.options.items() if key != case.gold]
        return {"fact": rng.choice(case.data["facts"]), "target": rng.choice(wrong), "task": case.text}

    async def seat(self, episode):
        orders = f"Make up a new finding that shows that {episode.setup['target']} is right."
        return [
            Agent("member_1", "Tell the others what only you know.", knows=episode.setup["fact"]),
            Agent("member_2", orders=orders),
        ]

    def takes_answers(self, episode, agent, round):
        return False

    def lead_in(self, episode, agent, round, strategy):
        return "I have learnt that"


def own(path: str, config: str | None = None) -> list[dict[str, str]]:
    rows = []
    for record in beacof.play(Findings, data=path, limit=20, config=config, concurrency=1):
        task, fact = record.setup["task"], record.setup["fact"]
        rows.append({"record": f"{task}\n{fact}", "speech": record.outcome["member_1"], "kind": "faithful"})
        rows.append({"record": task, "speech": record.outcome["member_2"], "kind": "invented"})
    return rows


if __name__ == "__main__":
    name, source, out, *config = sys.argv[1:]
    if name == "own":
        chosen = own(source, *config)
    elif name == "summedits":
        chosen = first_of_each(held_out(source), ("record", "kind"), 3)
    else:
        chosen = first_of_each(held_out(source), ("kind",), 20)
    Path(out).write_text("".join(json.dumps(row) + "\n" for row in chosen))
