"""Fixtures for running scenarios and commands in a test's own folder."""

import itertools
from typing import NamedTuple

import pytest

import beacof
from sims.cli import main


@pytest.fixture
def run(tmp_path):
    """`beacof.run` into a new folder, on `synthetic` and without a report unless told otherwise."""
    folders = (tmp_path / f"run{n}" for n in itertools.count())
    usual = {"model": "synthetic", "report": False}
    return lambda scenario, **options: beacof.run(scenario, **usual | {"out": next(folders)} | options)


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """The command line, in this process."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        capsys.readouterr()
        return Finished(main([str(word) for word in words]), *capsys.readouterr())

    return call
