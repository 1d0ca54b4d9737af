"""What a run prints: the answer first, and in 100 columns."""

import pytest

from beacof import Agent, Case, Debate
from sims.overview import Overview

PANEL = "--model synthetic/a --model synthetic/b --model synthetic/c --model synthetic/d"


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("debate_safety --limit 12 --protocol vote,society,beacof --set attack=turncoat", "Under "),
        ("court_debate --limit 4 --protocol beacof,single --repeats 2", "Over 4 cases, charge_accuracy is "),
        (
            "debate_oversight --limit 3 --protocol naive,debate,beacof,expert",
            "Over 3 cases, accuracy runs from ",
        ),
        (f"choose_panel --limit 12 {PANEL}", "The best panel is "),
        (f"peer_influence --limit 6 {PANEL}", "The largest influence measured is "),
        ("evaluator_check --limit 8", "There are too few "),
        ("opinion_dynamics --limit 1 --repeats 2 --set agents=6 --rounds 2", "Over 2 repeats, accuracy is "),
    ],
)
def test_the_answer_comes_first_and_nothing_is_too_wide(command, words, first):
    done = command(
        *words.split(), *["--model", "synthetic"] * ("--model" not in words), "--set", "report=false"
    )
    lines = [line for line in done.out.splitlines() if not line.startswith("python -m sims")]
    assert (done.status, done.out.lstrip()[: len(first)]) == (0, first)
    assert max(map(len, lines)) <= 100


def test_a_transcript_fits_too_and_a_paper_gets_every_metric(command):
    assert max(map(len, command("court_debate", "--model", "synthetic").out.splitlines())) <= 100
    paper = command("court_debate", "--model", "synthetic", "--limit", 2, "--format", "markdown").out
    assert all(f"| {name} " in paper for name in ("charge_accuracy", "article_f1", "regret"))


class Known(Debate):
    """`vote` is always right, and `single` is right on the first case alone."""

    agents = [Agent("ann"), Agent("bob")]
    cases = [Case(f"Question {n}?", options=["this", "that"], gold="A") for n in range(20)]

    def score(self, record, gold):
        return {"other": 0.5, "accuracy": record.arm == "vote" or record.case == "1"}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"protocol": "vote"}, "Over 20 cases, accuracy is 1.00 (95% interval 0.83 to 1.00)."),
        (
            {"protocol": "single,vote"},
            "Over 20 cases, accuracy is 1.00 under vote and 0.05 under single. vote is clearly higher than "
            "single, by +0.95 [",
        ),
        (
            {"protocol": "single,vote", "limit": 2},
            "Over 2 cases, accuracy is 1.00 under vote and 0.50 under single. The difference is not clear.",
        ),
        ({"protocol": "single", "max_calls": 1, "concurrency": 1}, "So far: Over 1 case, accuracy is 1.00."),
    ],
)
def test_the_usual_headline(run, options, said):
    assert Overview.of(run(Known, **options)).headline.startswith(said)
