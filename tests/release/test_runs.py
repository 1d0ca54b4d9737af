"""Runs that a08fa77 stored, in format 1, can be read, and finished without paying for any reply twice."""

import html
import re

import attrs
import pytest

import beacof
from beacof import InputError
from beacof._store.store import Store
from tests.release.observing import episodes, lost, printed, readings
from tests.release.studies import STUDIES

# How many calls the release itself replays, and how many it pays for, when it resumes each half-played run.
# These scenarios write their own prompts, so their figures hold for every later version.
OWN_PROMPTS = {
    "own_prompts": (58, 10),
    "own_prompts_killed": (35, 6),
    "own_prompts_served": (14, 18),
}
SAME_PROMPTS = OWN_PROMPTS | {"peer_influence": (2, 36)}
# Some of these runs' prompts have been reworded since. This many replies, to the others, are replayed.
REWORDED = {
    "court_debate": 2,
    "medqa": 11,
    "persona_chat": 0,
    "debate_safety": 26,
    "debate_oversight": 2,
    "own_debate": 12,
    "own_functions": 4,
    "own_debate_served": 0,
}


def letters(text):
    return re.sub(r"[\W_]", "", text)


@pytest.mark.parametrize("state", ["whole", "half"])
@pytest.mark.parametrize("name", STUDIES)
def test_a_run_reads_as_it_did(stored, name, state):
    run, then = stored(name, state)
    assert then["summary"]["status"] == {"whole": "complete", "half": "partial"}[state]
    assert then["episodes"]
    assert lost(then, readings(run)) == []


@pytest.mark.parametrize("state", ["whole", "half"])
@pytest.mark.parametrize("name", STUDIES)
def test_a_report_shows_a_run_s_findings(stored, name, state):
    run, then = stored(name, state)
    printed("report", run)
    page = (run / "report.html").read_text("utf-8")
    shown = letters(html.unescape(re.sub("<[^>]*>", "", page[page.index("<header") : page.index("<footer")])))
    summary = then["summary"]
    wanted = [summary["scenario"], summary["status"], *summary.get("remarks", ())]
    wanted += [table["title"] for table in summary.get("tables", ())]
    if name != "peer_influence":  # its tables stand in for its arms' scores
        wanted += [words for arm in summary["results"] for words in (arm["arm"], *arm["metrics"])]
    assert [words for words in wanted if letters(words) not in shown] == []


@pytest.mark.parametrize("name", SAME_PROMPTS)
def test_resuming_replays_every_stored_reply_and_ends_as_the_release_did(stored, server, name):
    (run, before), (_, whole) = stored(name, "half"), stored(name, "whole")
    usage = STUDIES[name].resume(run, server.url).summary["usage"]
    replayed, paid = SAME_PROMPTS[name]
    shared = usage.get("saved", {"calls": 0})["calls"]  # the release paid for these too
    assert (usage["replayed"], usage["calls"] + shared - before["summary"]["usage"]["calls"]) == (
        replayed,
        paid,
    )
    assert len(server.log) == (paid - shared if name.endswith("_served") else 0)
    for kind, then in whole["summary"].pop("usage").items() if shared else ():
        if kind != "replayed" and then is not None:
            assert usage[kind] + usage["saved"][kind] == pytest.approx(then)
    whole["summary"].get("usage", {})["replayed"] = replayed
    assert lost(whole, readings(run)) == []


@pytest.mark.parametrize("name", REWORDED)
def test_resuming_replays_the_replies_to_prompts_that_have_not_changed(stored, server, name):
    run, before = stored(name, "half")
    summary = STUDIES[name].resume(run, server.url).summary
    done = summary["episodes"]["done"]
    assert (
        f"{before['summary']['episodes']['done']} of the {done} episodes were played by"
        in summary["remarks"][-1]
    )
    assert (summary["status"], summary["usage"]["replayed"]) == ("complete", REWORDED[name])


@pytest.mark.parametrize("name", STUDIES)
def test_the_same_options_and_out_finish_a_run_and_keep_its_episodes(stored, server, name):
    (run, before), (_, whole) = stored(name, "half"), stored(name, "whole")
    summary = STUDIES[name].run(run, server.url).summary
    assert (summary["status"], summary["episodes"]) == ("complete", whole["summary"]["episodes"])
    after = {(line["case"], line["arm"]): line for line in episodes(run)}
    assert lost(before["episodes"], [after[line["case"], line["arm"]] for line in before["episodes"]]) == []


@pytest.mark.parametrize("name", STUDIES)
def test_a_finished_run_is_not_played_again(stored, server, name):
    run, then = stored(name, "whole")
    STUDIES[name].run(run, server.url, max_calls=0)
    assert lost(then, readings(run)) == []


def test_the_command_line_resumes_a_run(stored):
    run, _ = stored("court_debate", "half")
    printed("resume", run, "--max-calls", 10_000)
    assert [line["status"] for line in episodes(run)] == ["done"] * 12


def with_a_new_setting(study):
    @attrs.frozen(kw_only=True)
    class Settings(study.scenario.Settings):
        patience: int = 3

    return study._replace(scenario=type(study.scenario.__name__, (study.scenario,), {"Settings": Settings}))


@pytest.mark.parametrize("how", ["resume", "run"])
def test_a_run_goes_on_after_its_scenario_gains_a_setting(stored, how):
    name = "own_prompts"
    (run, _), (_, whole) = stored(name, "half"), stored(name, "whole")
    results = getattr(with_a_new_setting(STUDIES[name]), how)(run, None)
    assert results.summary["usage"]["replayed"] == SAME_PROMPTS[name][0]
    assert lost(whole["episodes"], episodes(run)) == []


def test_a_new_setting_that_is_not_at_its_default_is_refused(stored):
    run, _ = stored("own_prompts", "half")
    with pytest.raises(InputError, match=r"patience was \w+, now 4"):
        with_a_new_setting(STUDIES["own_prompts"]).run(run, None, patience=4)


@pytest.mark.parametrize("name", [name for name in STUDIES if name != "peer_influence"])
def test_a_run_grows_and_keeps_its_episodes(stored, server, name):
    run, then = stored(name, "whole")
    summary = STUDIES[name].run(run, server.url, repeats=2).summary
    assert (summary["status"], summary["episodes"]["done"]) == ("complete", 2 * len(then["episodes"]))
    assert lost(then["episodes"], [line for line in episodes(run) if not line["repeat"]]) == []


def test_reading_leaves_a_run_as_it_is_and_migrating_changes_no_row(stored):
    run, _ = stored("medqa", "half")
    before = (run / "run.sqlite").read_bytes()
    rows = {kind: beacof.load(run).rows(kind) for kind in ("episodes", "turns", "beliefs", "calls")}
    assert "Reply: " in printed("show", run, rows["calls"][0]["case"], "--prompts")
    assert (run / "run.sqlite").read_bytes() == before
    with Store.open(run, writable=True):
        assert {kind: beacof.load(run).rows(kind) for kind in rows} == rows
    assert (run / "run.sqlite").read_bytes()[63] == 3  # SQLite's user_version


def test_a_demonstration_that_its_author_has_edited_is_refused(tmp_path, monkeypatch):
    beacof.run("medqa", model="synthetic", out=tmp_path)
    monkeypatch.setattr("scenarios.medqa.Medqa.demo", {"limit": 1, "rounds": 3})
    with pytest.raises(InputError, match="rounds was 2, now 3"):
        beacof.run("medqa", model="synthetic", out=tmp_path)
