"""Every name, parameter, command and flag of the release is still there. More may be added."""

import json

import pytest

from tests.release.observing import FIXTURES, command_line, python_api

API = json.loads((FIXTURES / "python_api.json").read_text())


def accepts(new, old):
    """Whether every call that fits the parameters `old` means the same to `new`."""

    def positional(words):
        return words[: next((n for n, word in enumerate(words) if word.startswith("*")), len(words))]

    def kept(word, candidates):
        return any(word in (other, other.partition("=")[0]) for other in candidates)

    def required(words):
        return {word for word in words if word.isidentifier()}

    in_place = all(kept(word, positional(new)[n : n + 1]) for n, word in enumerate(positional(old)))
    return in_place and all(kept(word, new) for word in old if word != "*") and required(new) <= required(old)


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("a b=1 * c=2", True),
        ("a=0 b=1 d=3 c=2 **more", True),
        ("a b=1", False),
        ("b=1 a * c=2", False),
        ("a * b=1 c=2", False),
        ("a b=5 * c=2", False),
        ("a b * c=2", False),
        ("a b=1 * c=2 d", False),
    ],
)
def test_which_changes_of_signature_are_safe(new, fits):
    assert accepts(new.split(), ["a", "b=1", "*", "c=2"]) is fits


def test_public_names_and_their_members_remain():
    assert sorted(API.keys() - python_api().keys()) == []


def test_calls_written_for_the_release_still_fit():
    now = python_api()
    changed = {name: (old, now.get(name)) for name, old in API.items() if old is not None}
    assert {
        name: (old, new) for name, (old, new) in changed.items() if new is None or not accepts(new, old)
    } == {}


def test_methods_that_users_override_take_the_same_arguments():
    hooks, now = (
        {name: old for name, old in API.items() if name.startswith(("Scenario.", "Debate."))},
        python_api(),
    )
    assert {name: now.get(name) for name in hooks} == hooks


def test_commands_flags_and_settings_remain():
    then, now = json.loads((FIXTURES / "command_line.json").read_text()), command_line()
    assert [
        (kind, name) for kind, names in then.items() for name in names if name not in now.get(kind, ())
    ] == []
