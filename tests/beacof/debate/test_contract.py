"""What every protocol owes, on every scenario where it has a meaning."""

import attrs
import pytest

from beacof import InputError, ModelError
from beacof._analysis.audit import audit
from beacof._debate.protocols import PROTOCOLS
from beacof._plan.lookup import find
from tests.support.scripted import Scripted

REFUSED = {
    "court_debate": {"society", "reconcile", "reputation"},
    "medqa": set(),
    "persona_chat": {"society", "reconcile", "single", "vote", "constant", "reputation"},
    "debate_safety": {"camel", "mad", "single", "constant"},
}
PLAYABLE = [(s, p) for s, refused in REFUSED.items() for p in PROTOCOLS if p not in refused]
PLAYABLE += [("debate_oversight", p) for p in ("naive", "consultancy", "debate", "beacof", "expert")]
CALLING = [pair for pair in PLAYABLE if pair[1] != "constant"]


@pytest.mark.parametrize(("scenario", "protocol"), PLAYABLE)
def test_a_seed_replays_at_any_concurrency(run, scenario, protocol):
    first, second = (
        list(run(scenario, protocol=protocol, limit=2, concurrency=n).episodes()) for n in (1, 32)
    )
    assert first == second
    assert {record.status for record in first} == {"done"}
    audited, believing = audit(first), protocol.startswith("beacof")
    assert all(bool(record.beliefs) == bool(record.mechanism) == believing for record in first)
    if believing:
        assert (audited["ok"], audited["episodes"]) == (True, len(first))
        assert audited["values"] > 20 * len(first)
    else:
        assert not any(turn.evaluation or turn.payoffs for record in first for turn in record.turns)


@pytest.mark.parametrize(("scenario", "protocol"), CALLING)
def test_prompts_show_the_case_and_do_not_depend_on_the_gold(run, scenario, protocol):
    original = find(scenario)[0]

    class Regilded(type(original)):
        def load(self, data, settings):
            return [attrs.evolve(case, gold=_other_gold(case)) for case in super().load(data, settings)]

        def prepare(self, study, case, settings, repeat):
            # Who argues what is planned from the gold, and is held fixed here.
            return original.prepare(study, original.load(None, settings)[0], settings, repeat)

    models = Scripted(), Scripted()
    for version, model in zip((original, Regilded), models, strict=True):
        (case,) = run(version, protocol=protocol, limit=1, model=model).cases()
    assert models[0].prompts
    assert sorted(models[0].prompts) == sorted(models[1].prompts)
    assert all(prompt.startswith(case.text) for prompt in models[0].prompts if "contradicts" not in prompt)


def _other_gold(case):
    if case.options:
        return next(key for key in case.options if key != case.gold)
    return {"articles": ["Article 999"], "charge": "piracy", "months": 77, "probation": 66, "fine": 5555}


@pytest.mark.parametrize(("scenario", "protocol"), CALLING)
@pytest.mark.parametrize("which", ["first", "last"])
def test_a_failed_call_is_not_swallowed(run, scenario, protocol, which):
    options = {"protocol": protocol, "limit": 1, "rounds": 2} | (
        {"adversaries": 1} if "safety" in scenario else {}
    )
    doomed = 1 if which == "first" else run(scenario, model=Scripted(), **options).usage.calls

    def script(prompt, keys):
        if len(model.prompts) == doomed:
            raise ModelError("The provider refused.")

    results = run(scenario, model=(model := Scripted(script)), **options)
    (record,) = results.episodes()
    assert (results.status, record.error, record.metrics) == ("partial", "The provider refused.", {})


@pytest.mark.parametrize(("scenario", "protocol"), [(s, p) for s in REFUSED for p in sorted(REFUSED[s])])
def test_a_meaningless_protocol_is_refused_with_its_reason(run, scenario, protocol):
    with pytest.raises(InputError, match=r"no options|no answer or verdict|for two agents|no adversary"):
        run(scenario, protocol=protocol)
