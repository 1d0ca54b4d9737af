"""Make tests/fixtures/a08fa77 from the release's own code.

git clone . ../release && git -C ../release checkout a08fa77
PYTHONPATH=../release:. python tests/release/make_fixtures.py
"""

import contextlib
import functools
import itertools
import json
import multiprocessing
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import beacof
from tests.release.observing import FIXTURES, command_line, episodes, program_output, python_api, readings
from tests.release.studies import STUDIES
from tests.support import Server

RELEASE = Path(beacof.__file__).resolve().parents[1]


def play_until_killed(name, out):
    study, calls = STUDIES[name], itertools.count()

    @functools.wraps(model := study.options["model"])
    async def dying(request):
        if next(calls) == study.stop:
            os._exit(1)
        return await model(request)

    study.run(out, None, model=dying)


def store_runs(name, url):
    """Store a study's finished run, its half-played one, and what the release reads from each."""
    study, whole, half = STUDIES[name], Path("runs", name, "whole"), Path("runs", name, "half")
    assert study.run(whole, url).status == "complete"
    if name.endswith("_killed"):
        child = multiprocessing.get_context("spawn").Process(target=play_until_killed, args=(name, half))
        child.start()
        child.join()
    else:
        study.run(half, url, max_calls=study.stop)
    for run in (whole, half):
        found = readings(shutil.copytree(run, Path("copies", name, run.name)))
        run.with_suffix(".json").write_text(json.dumps(found))
    before = beacof.load(copy := Path("copies", name, "half"))
    after = study.resume(copy, url)
    assert episodes(copy) == episodes(whole)
    replayed, paid = after.summary["usage"]["replayed"], after.usage.calls - before.usage.calls
    print(f"{name}: {before.summary['episodes']}; resuming replays {replayed} calls and pays for {paid}")


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def freeze_programs():
    """Copy the examples and the manual's programs, each with what it prints if it is run alone."""
    folder = FIXTURES / "programs"
    folder.mkdir()
    for file in (RELEASE / "examples").glob("*.*"):
        shutil.copyfile(file, folder / f"{file.name}.txt")
    for page in (RELEASE / "docs").glob("*.md"):
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
        for number, code in enumerate(blocks, 1):
            (folder / f"{page.stem}-{number}.py.txt").write_text(code, "utf-8")
    outputs = {file.stem: program_output(file) for file in sorted(folder.glob("*.py.txt"))}
    write_json("printed.json", {name: text.splitlines() for name, text in outputs.items() if text})


def write_json(name, entries):
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    (FIXTURES / name).write_text(f"{{\n{lines}\n}}\n")


def main():
    commit = subprocess.check_output(
        ["git", "-C", RELEASE, "describe", "--always", "--dirty", "--exclude=*"], text=True
    )
    if not re.fullmatch(rf"{FIXTURES.name}\w*\n", commit):
        raise SystemExit(
            f"{RELEASE} is at {commit.strip()}. Put a checkout of {FIXTURES.name} on PYTHONPATH."
        )
    shutil.rmtree(FIXTURES, ignore_errors=True)
    FIXTURES.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), Server() as server:
        for name in STUDIES:
            store_runs(name, server.url)
        with tarfile.open(FIXTURES / "runs.tar.xz", "w:xz") as archive:
            for name in STUDIES:
                archive.add(Path("runs", name), name, filter=anonymous)
        freeze_programs()
        write_json("python_api.json", python_api())
        write_json("command_line.json", command_line())


if __name__ == "__main__":
    main()
