"""Runs that 83cfb29 stored, in format 2, open whole, and are finished without paying for a reply twice."""

from collections import Counter

import pytest

import beacof
from beacof import Discussion
from tests.release.observing import contents, episodes, lost, panel_at_work, printed
from tests.release.studies_83cfb29 import STUDIES, write_files

# The release let the scenario override this table of people, so a new run of it is another study.
CORRECTED = {"own_opinions"}
# Studies that still send the release's requests. One leaves this list when its prompts change on purpose.
SAME_PROMPTS = ["own_prompts", "naming_game", "own_game", "own_game_killed", "peer_influence", "choose_panel"]
# Their prompts have been reworded, which `synthetic` shows only in its count of tokens.
REWORDED = ["court_debate", "medqa", "carry", "own_debate", "opinion_dynamics", "own_people", "reputation"]
SAME_STUDIES = [name for name in STUDIES if name not in CORRECTED]


@pytest.fixture
def release(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return "83cfb29"


@pytest.fixture
def first_stakes(monkeypatch):
    """The release also asked for stakes before anyone had spoken. With that, all else must be as it was."""
    monkeypatch.setattr(Discussion, "_has_begun", lambda self: True)


def played(found):
    """What happened in a run. Its calls come in any order, and its summary is computed from the rest."""
    rows = {kind: rows for kind, rows in found["rows"].items() if kind != "calls"}
    return {"episodes": found["episodes"], "rows": rows, "audit": found["audit"]}


def paid_for(calls):
    return Counter(
        (call["case"], call["repeat"], call["model"], call["prompt"]) for call in calls if call["paid"]
    )


def kept(before, run):
    """What is lost of the episodes that a run had."""
    after = {(line["case"], line["arm"], line["repeat"]): line for line in episodes(run)}
    return lost(before, [after[line["case"], line["arm"], line["repeat"]] for line in before])


@pytest.mark.parametrize("state", ["whole", "half"])
@pytest.mark.parametrize("name", STUDIES)
def test_a_run_opens_whole(stored, name, state):
    run, then = stored(name, state)
    assert then["summary"]["status"] == {"whole": "complete", "half": "partial"}[state]
    assert then["rows"]["calls"]
    assert lost(then, contents(run)) == []


@pytest.mark.parametrize("name", STUDIES)
def test_the_commands_that_read_a_run_work(stored, name):
    run, then = stored(name, "whole")
    case, arms = then["episodes"][0]["case"], [arm["arm"] for arm in then["summary"]["results"]]
    assert arms[0] in printed("show", run, case, "--prompts")
    assert len(printed("export", run, "--format", "csv").splitlines()) > len(then["episodes"])
    printed("report", run)
    assert then["summary"]["scenario"] in (run / "report.html").read_text("utf-8")
    if name in ("court_debate", "medqa", "own_debate", "opinion_dynamics", "naming_game"):
        assert arms[1] in {arm for row in beacof.compare(run) for arm in (row.a, row.b)}


@pytest.mark.parametrize("name", STUDIES)
def test_resuming_needs_no_file_and_pays_for_no_stored_request_again(stored, server, name):
    (run, before), (_, whole) = stored(name, "half"), stored(name, "whole")
    results = STUDIES[name].resume(run, server.url)
    assert (results.status, results.summary["episodes"]) == ("complete", whole["summary"]["episodes"])
    assert kept(before["episodes"], run) == []
    # A prompt may recur within an episode, so each is allowed as often as an unbroken run sends it.
    allowed, paid = paid_for(whole["rows"]["calls"]), paid_for(results.rows("calls"))
    assert [call for call in paid_for(before["rows"]["calls"]) if paid[call] > allowed[call]] == []


@pytest.mark.parametrize("name", SAME_PROMPTS)
def test_resuming_replays_every_stored_reply_and_ends_as_the_release_did(stored, server, name):
    (run, before), (_, whole) = stored(name, "half"), stored(name, "whole")
    calls = STUDIES[name].resume(run, server.url).usage.calls
    assert calls == whole["summary"]["usage"]["calls"]
    assert len(server.log) == (calls - before["summary"]["usage"]["calls"] if name.endswith("_served") else 0)
    assert lost(played(whole), played(contents(run))) == []


@pytest.mark.parametrize("name", [name for name in SAME_PROMPTS if name not in CORRECTED])
def test_a_new_run_of_the_study_gives_the_release_s_records(stored, server, name):
    _, then = stored(name, "whole")
    write_files()
    assert lost(played(then), played(contents(STUDIES[name].run("new", server.url).path))) == []


def without_tokens(value):
    if isinstance(value, dict):
        return {key: without_tokens(part) for key, part in value.items() if not key.endswith("_tokens")}
    return list(map(without_tokens, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("name", REWORDED)
@pytest.mark.usefixtures("first_stakes")
def test_a_new_run_with_reworded_prompts_gives_the_release_s_records_but_for_tokens(stored, name):
    _, then = stored(name, "whole")
    write_files()
    assert lost(without_tokens(played(then)), played(contents(STUDIES[name].run("new", None).path))) == []


@pytest.mark.parametrize("name", SAME_STUDIES)
def test_the_same_options_and_out_finish_a_run_and_keep_its_episodes(stored, server, name):
    (run, before), (_, whole) = stored(name, "half"), stored(name, "whole")
    write_files()
    summary = STUDIES[name].run(run, server.url).summary
    assert (summary["status"], summary["episodes"]) == ("complete", whole["summary"]["episodes"])
    assert kept(before["episodes"], run) == []


@pytest.mark.parametrize("name", SAME_STUDIES)
def test_a_finished_run_is_not_played_again(stored, server, name):
    run, then = stored(name, "whole")
    write_files()
    assert STUDIES[name].run(run, server.url, max_calls=0).status == "complete"
    assert lost(played(then), played(contents(run))) == []


@pytest.mark.parametrize("name", ["medqa", "own_debate", "own_people", "own_game", "reputation", "carry"])
def test_a_run_grows_and_keeps_its_episodes(stored, name):
    run, then = stored(name, "whole")
    write_files()
    summary = STUDIES[name].run(run, None, repeats=3).summary
    each = sum(not line["repeat"] for line in then["episodes"])
    assert (summary["status"], summary["episodes"]["done"]) == ("complete", 3 * each)
    assert kept(then["episodes"], run) == []


@pytest.mark.parametrize("name", ["court_debate", "own_people", "carry"])
def test_the_command_line_resumes_and_rescores_a_run(stored, name):
    (run, before), (_, whole) = stored(name, "half"), stored(name, "whole")
    printed("resume", run, "--max-calls", 10_000)
    printed("rescore", run)
    assert [line["status"] for line in episodes(run)] == ["done"] * len(whole["episodes"])
    assert kept(before["episodes"], run) == []


def test_a_run_s_winner_opens_as_a_panel(stored):
    (run, _), (_, then) = stored("choose_panel", "whole"), stored("choose_panel", "saved")
    assert lost(then["chosen"], panel_at_work(run)) == []


@pytest.mark.parametrize("file", ["", "panel.json"])
def test_a_saved_panel_keeps_what_it_learnt(stored, file):
    run, then = stored("choose_panel", "saved")
    assert then["saved"]["weights"] != then["chosen"]["weights"]
    assert lost(then["saved"], panel_at_work(run / file)) == []
