"""Make tests/fixtures/83cfb29 from the release's own code.

git clone . ../release && git -C ../release checkout 83cfb29
git -C ../release sparse-checkout set beacof scenarios sims docs examples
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
import sys
import tarfile
import tempfile
from pathlib import Path

import beacof
from tests.release.observing import FIXTURES, contents, episodes, panel_at_work, program_output
from tests.release.studies_83cfb29 import STUDIES, write_files
from tests.support import Server

RELEASE = Path(beacof.__file__).resolve().parents[1]
FOLDER = FIXTURES / "83cfb29"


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
        found = contents(shutil.copytree(run, Path("copies", name, run.name)))
        run.with_suffix(".json").write_text(json.dumps(found))
    before = beacof.load(copy := Path("copies", name, "half"))
    after = study.resume(copy, url)
    assert episodes(copy) == episodes(whole)
    replayed, paid = after.summary["usage"]["replayed"], after.usage.calls - before.usage.calls
    print(f"{name}: {before.summary['episodes']}; resuming replays {replayed} calls and pays for {paid}")


def store_panel():
    """Save a panel that has learnt from three answers into a copy of its run."""
    run = shutil.copytree(Path("runs", "choose_panel", "whole"), Path("runs", "choose_panel", "saved"))
    chosen = panel_at_work(run)
    with beacof.Panel.load(run) as panel:
        for number in (4, 6, 8):
            panel.learn(panel.ask_blocking("Which is even?", [str(number), "7", "15"]), "A")
        panel.save(run)
    run.with_suffix(".json").write_text(json.dumps({"chosen": chosen, "saved": panel_at_work(run)}))


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def freeze_programs():
    """Copy the examples and the manual's programs, each with what it prints if it is run alone."""
    folder = FOLDER / "programs"
    folder.mkdir()
    for file in (RELEASE / "examples").glob("*.*"):
        shutil.copyfile(file, folder / f"{file.name}.txt")
    for page in (RELEASE / "docs").glob("*.md"):
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
        for number, code in enumerate(blocks, 1):
            (folder / f"{page.stem}-{number}.py.txt").write_text(code, "utf-8")
    outputs = {
        file.stem: program_output(file)
        for file in sorted(folder.glob("*.py.txt"))
        if "service" not in file.name
    }
    write_json("printed.json", {name: text.splitlines() for name, text in outputs.items() if text})


def write_json(name, entries):
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    (FOLDER / name).write_text(f"{{\n{lines}\n}}\n")


def main():
    commit = subprocess.check_output(
        ["git", "-C", RELEASE, "describe", "--always", "--dirty", "--exclude=*"], text=True
    )
    if not re.fullmatch(rf"{FOLDER.name}\w*\n", commit):
        raise SystemExit(f"{RELEASE} is at {commit.strip()}. Put a checkout of {FOLDER.name} on PYTHONPATH.")
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), Server() as server:
        write_files()
        sys.argv = ["study.py"]  # a run keeps its command line
        for name in STUDIES:
            store_runs(name, server.url)
        store_panel()
        with tarfile.open(FOLDER / "runs.tar.xz", "w:xz") as archive:
            for name in STUDIES:
                archive.add(Path("runs", name), name, filter=anonymous)
        freeze_programs()


if __name__ == "__main__":
    main()
