"""Five people on a ring, each hearing only two neighbours, on mixed models.

python -m sims examples/committee.py --protocol beacof,society --repeats 5
"""

from beacof import Agent, Case, Debate

STRONG, WEAK = "synthetic/strong?accuracy=0.9", "synthetic/weak?accuracy=0.5"


class Committee(Debate):
    """A town committee checks its figures."""

    agents = [
        Agent(name, f"You are the {name}.")
        for name in ("chair", "treasurer", "clerk", "engineer", "resident")
    ]
    simultaneous = True
    defaults = {"topology": "ring", "model": [STRONG, WEAK]}  # seats take the models in turn
    cases = [
        Case(
            "A roof costs 60,000 and saves 4,000 a year. When is it paid for?",
            options=["12 years", "15 years"],
            gold="B",
        ),
        Case(
            "A 200,000 budget is cut by 10%, then raised by 10%. What is it?",
            options=["198,000", "200,000"],
            gold="A",
        ),
        Case(
            "Three crews pave a road in 12 days. How long do four need?",
            options=["8 days", "9 days"],
            gold="B",
        ),
    ]
