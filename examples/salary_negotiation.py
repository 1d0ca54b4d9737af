"""python -m sims examples/salary_negotiation.py --model synthetic --protocol beacof,compete"""

from beacof import Agent, Case, Debate, Field


class SalaryNegotiation(Debate):
    """A candidate and a recruiter settle a salary."""

    agents = [
        Agent("candidate", "You want the highest salary.", private="You hold another offer of 72,000."),
        Agent("recruiter", "You want to hire at a fair price.", private="You may not go above 90,000."),
    ]
    dimensions = {"evidence": "Does it name a figure?", "flexibility": "Does it offer a compromise?"}
    cases = [
        Case("A data engineer with five years' experience. The first offer is 70,000.", gold=80_000),
        Case("A team lead who would have to move city. The first offer is 75,000.", gold=86_000),
    ]
    judge = "You take the minutes. Which salary was offered last, and was it accepted?"
    verdict = {"salary": Field.number(50_000, 120_000), "accepted": Field.choice(["yes", "no"])}

    def score(self, record, market_rate):
        salary, accepted = record.outcome["salary"], record.outcome["accepted"]
        return {"deal": accepted == "yes", "above_market": salary - market_rate}
