"""What a user can see of a version of beacof. The same code observes the release and today's source."""

import contextlib
import inspect
import io
import json
import re
import runpy
import tempfile
from pathlib import Path

import attrs

import beacof
from sims.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures" / "a08fa77"
_NOT_MADE_BY_USERS = {"Discussion", "Episode", "Field", "Results", "Row", "Strategy", "Study"}


def printed(*words):
    """What a command that succeeds writes to stdout."""
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = main([str(word) for word in words])
    assert status == 0, (words, err.getvalue())
    return out.getvalue()


def episodes(run):
    return [json.loads(line) for line in printed("export", run).splitlines()]


def readings(run):
    """All that the commands and `load` say about a stored run."""
    results = beacof.load(run)
    found = {
        "summary": {**results.summary, "run": None},
        "cases": [attrs.asdict(case) for case in results.cases()],
        "rows": results.rows(),
        "episodes": episodes(run),
        "audit": json.loads(printed("audit", run, "--json")),
    }
    if results.summary["scenario"] == "peer_influence":
        found |= {form: printed("export", run, "--format", form) for form in ("round1", "round2")}
    if results.status == "complete":
        found["compare"] = json.loads(printed("compare", run, "--json").replace(str(run), "RUN"))
    return json.loads(json.dumps(found))


def program_output(file):
    """What a Python program prints."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        Path("cases.csv").write_text("id,question,A,B,answer\n7,Which is larger?,2,3,B\n")
        runpy.run_path(str(file), run_name="__main__")
    return out.getvalue()


def command_line():
    """Each command's flags, as its help lists them, and the names and settings that `list` shows."""

    def entries(pattern, *words):
        return re.findall(pattern, printed(*words), re.MULTILINE)

    flag = r"^│ (?:\*? {1,2})?(--[a-z-]+)"
    found = {"commands": entries(r"^│ ([a-z][a-z-]+) ", "--help"), "flags": entries(flag, "--help")}
    found |= {f"flags of {name}": entries(flag, name, "--help") for name in found["commands"]}
    for title in ("Protocols", "Data sets to fetch"):
        found[title.lower()] = entries(rf"^{title}: (.*)", "list")[0].split(", ")
    found["scenarios"] = entries(r"^(?!name )([a-z_]+) ", "list")
    for name in found["scenarios"]:
        found[f"settings of {name}"] = entries(r"^(?!setting )([a-z_\d]+) ", "list", name)
    return found


def python_api():
    """The parameters of each public function and method, and None for each other name or member."""
    found = {}
    for name in beacof.__all__:
        thing = getattr(beacof, name)
        found[name] = None if name in _NOT_MADE_BY_USERS else _parameters(thing)
        if inspect.isclass(thing) and not issubclass(thing, Exception):
            found |= _members(name, thing)
    for name, thing in _handed_to_users().items():
        found |= _members(name, thing)
    return dict(sorted(found.items()))


def _members(owner, thing):
    inherited = dir(str) if thing is beacof.Strategy else ()
    members = {name: getattr(thing, name) for name in dir(thing) if name[0] != "_" and name not in inherited}
    return {
        f"{owner}.{name}": _parameters(member) if inspect.isroutine(member) else None
        for name, member in members.items()
    }


def _parameters(function):
    """Each as `name`, `name=default`, `*name` or `**name`, with a bare `*` before keyword-only ones."""
    if inspect.isclass(function) and issubclass(function, Exception):
        return None
    words = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        if (default := parameter.default) is not parameter.empty:
            simple = default is None or type(default) in (str, int, float, bool)
            words.append(f"{parameter.name}={repr(default) if simple else '...'}")
        elif parameter.name != "self":
            words.append(str(parameter.replace(annotation=parameter.empty)))
    return words


def _handed_to_users():
    """The objects that a user's code is given, since a class does not show what its instances hold."""
    seen = {}

    def policy(situation):
        seen["Situation"] = situation
        return beacof.Strategy.COOPERATE

    class Watched(beacof.Debate):
        agents = (beacof.Agent("ann"), beacof.Agent("bob"))
        cases = (beacof.Case("Which?", options=["this", "that"], gold="A"),)

        def summarise(self, study):
            seen["Study"] = study
            return {}

        async def decide(self, discussion):
            episode = discussion.episode
            seen.update({"Discussion": discussion, "Episode": episode, "Episode.case": episode.case})
            seen["Episode.spec()"] = episode.spec("synthetic")
            return {}

    with tempfile.TemporaryDirectory() as out:
        results = beacof.run(Watched, model="synthetic", policy=policy, rounds=2, out=out, report=False)
        (record,) = results.episodes()
        return seen | {
            "Results": results,
            "Results.usage": results.usage,
            "Record.beliefs[]": record.beliefs[0],
            "Record.mechanism": record.mechanism,
            "Turn.evaluation": record.turns[0].evaluation,
            "Field": beacof.Field.text(),
        }
