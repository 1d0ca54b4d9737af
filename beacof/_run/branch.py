"""Preparing a branch: finding the speech, and the calls that do not depend on it."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from beacof._agents.answers import answer_field, read_said
from beacof._analysis.parts import stored_parts
from beacof._calls.keys import EpisodeKey, part_prefix
from beacof._calls.sharing import Groups
from beacof._calls.text import Unreadable
from beacof._errors import InputError, unknown
from beacof._events.kinds import Message
from beacof._json import encodable, from_plain
from beacof._plan.branch import Branch
from beacof._plan.lookup import ScenarioLike
from beacof._plan.options import Prepared
from beacof._plan.plan import SWEPT
from beacof._plan.values import build, by_key, fields_of
from beacof._run.branched import CONTROL, Branched, Reached
from beacof._run.folder import reopen
from beacof._run.offline import replaying
from beacof._run.scheduler import Attempt
from beacof._run.staging import Staging, study_of
from beacof._scenario.case import Case, answerable, view_of
from beacof._scenario.episode import Episode
from beacof._scenario.records import Record
from beacof._store.store import Store


@attrs.frozen(kw_only=True)
class BranchOptions:
    round: int
    speaker: str
    text: str | None
    repeats: int = attrs.field(default=1, validator=[attrs.validators.gt(0), attrs.validators.le(10_000)])
    arm: str | None = None
    repeat: int = 0
    speech: int | None = None
    answer: str | None = None
    out: str | None = None


async def branched(
    folder: Path,
    case_id: str,
    options: Mapping[str, Any],
    scenario: ScenarioLike | None = None,
    known: Mapping[str, str] | None = None,
) -> Prepared:
    """It calls no model, and leaves the first run as it is."""
    rest = by_key({key: str(one) if isinstance(one, Path) else one for key, one in options.items()})
    wanted = build(BranchOptions, {key: rest.pop(key) for key in fields_of(BranchOptions) if key in rest})
    first = reopen(folder, rest, scenario, known)
    if first.plan.branch:
        raise InputError(f"{folder} is itself a branch. Branch off {first.plan.branch.run}.")
    with Store.open(folder) as store:
        key, record = _episode(store, case_id, wanted)
        case, (message, speech, part) = first.cases[key.position], _speech(store, key, record, wanted)
        text = encodable(wanted.text or "").strip()
        branch = Branch(
            run=os.path.realpath(folder),  # noqa: ASYNC240
            case=case_id,
            arm=key.arm,
            repeat=key.repeat,
            round=wanted.round,
            speaker=message.author,
            speech=speech,
            text=text,
            answer=_answer(wanted.answer, text, message, case),
            setup=record.setup,
            inherited=record.mechanism.inherited if record.mechanism else None,
            outcome=record.outcome,
            part=part,
        )
        prepared = _prepared(first, branch, case, wanted)
        kept = await _independent(prepared, store, key)
    return _prepared(first, attrs.evolve(branch, kept=kept), case, wanted)


def _episode(store: Store, case_id: str, wanted: BranchOptions) -> tuple[EpisodeKey, Record]:
    if (position := store.position_of(case_id)) is None:
        raise unknown("case", case_id, [one.id for one in store.cases()])
    arms = [*dict.fromkeys(key.arm for key in store.begun(position))]
    if wanted.arm is None and len(arms) > 1:
        raise InputError(
            f"Case {case_id} was played in several arms. Name one with --arm: {', '.join(arms)}."
        )
    if arms and wanted.arm not in (None, *arms):
        raise unknown("arm", wanted.arm or "", arms)
    stored = store.episode(key := EpisodeKey(position, wanted.arm or "".join(arms), wanted.repeat))
    if not stored or stored["status"] != "done":
        raise InputError(f"Repeat {key.repeat} of case {case_id} has not been played to its end.")
    if (record := from_plain(stored, Record)).memory and record.memory.kind == "reputation":
        raise InputError(
            "Under the protocol reputation nobody hears a speech, so no other words could matter."
        )
    return key, record


def _speech(
    store: Store, key: EpisodeKey, record: Record, wanted: BranchOptions
) -> tuple[Message, int, int | None]:
    """The message, which of its speaker's it is in the round, and the number of any encounter."""
    spoken = [
        (event, part.meeting.number if part.meeting else None)
        for part in stored_parts(store, key, record)
        for event in part.events
        if isinstance(event, Message) and event.audience != () and event.round == wanted.round
        if event.model or not part.meeting  # an encounter's announcements pass through no edit
    ]
    if not (speakers := {message.author: None for message, _ in spoken}):
        raise InputError(f"Nobody speaks in round {wanted.round} of case {record.case}.")
    alike = (name for name in speakers if name.casefold().replace("_", " ") == wanted.speaker.casefold())
    if not (name := wanted.speaker if wanted.speaker in speakers else next(alike, None)):
        raise unknown(f"speaker in round {wanted.round}", wanted.speaker, speakers)
    own = [one for one in spoken if one[0].author == name]
    if not 1 <= (speech := wanted.speech or int(len(own) == 1)) <= len(own):
        listed = "; ".join(f"{n} is '{one.text:.40}'" for n, (one, _) in enumerate(own[:10], 1))
        raise InputError(f"Say which speech of {name} in round {wanted.round} with --speech: {listed}.")
    return own[speech - 1][0], speech, own[speech - 1][1]


def _answer(given: str | None, text: str, message: Message, case: Case) -> str | None:
    """That which is given, or else the one that the new words state, or else the one that it had."""
    if not answerable(case) or not text:
        if given:
            raise InputError("--answer is for a speech that answers a question.")
        return None
    field = answer_field(view_of(case))
    if given:
        try:
            return str(field.read(given))
        except Unreadable as problem:
            raise InputError(f"--answer is '{given:.40}', and {problem}.") from None
    with contextlib.suppress(Unreadable):
        if message.answer and text != message.text:
            return read_said(text, field, False).answer or message.answer
    return message.answer


def _prepared(first: Prepared, branch: Branch, case: Case, wanted: BranchOptions) -> Prepared:
    """With the settings and the models of that one arm."""
    plan, scenario = first.plan, first.scenario
    if not (arm := plan.arms(scenario.Settings, scenario.ignores, first.functions).get(branch.arm)):
        raise InputError(f"{scenario.name} names its own arms and stages, so it cannot be branched.")
    swept: dict[str, Any] = {key: tuple(arm.values[key]) for key in SWEPT if key in arm.values}
    models = {key: names if key == "model" else names[0] for key, names in swept.items()}
    plan = attrs.evolve(
        plan,
        design=attrs.evolve(plan.design, data=None, limit=None, repeats=wanted.repeats, **models),
        settings={key: [arm.values[key]] for key in plan.settings},
        operation=attrs.evolve(plan.operation, executor="inline", ray_address=None, workers=None, reuse=()),
        sweeps={},
        demo=False,
        branch=branch,
    )
    plan = attrs.evolve(plan, functions=first.functions.among(plan.values()))
    out = Path(wanted.out) if wanted.out else None
    return Prepared(Branched(scenario, branch, plan.design.seed), plan, [case], first.functions, out)


class _UpToTheSpeech(Branched):
    reached = False

    async def play(self, episode: Episode[Any]) -> Mapping[str, Any]:
        def stop(message: Message) -> Message:
            self.reached = True
            raise Reached

        return await self.play_with(episode, stop)


async def _independent(prepared: Prepared, store: Store, key: EpisodeKey) -> tuple[tuple[str, str], ...]:
    """They are those that a replay makes although the speech never reaches anyone."""
    plan, (case,) = prepared.plan, prepared.cases
    branch = plan.branch
    assert branch
    scenario = _UpToTheSpeech(prepared.scenario.authored, branch, plan.design.seed)
    study = study_of(prepared := attrs.evolve(prepared, scenario=scenario), Staging())
    job = study.job(case, CONTROL, next(iter(study.arms.values())), 0, branch.setup)
    attempt = Attempt(
        attrs.evolve(job, inherited=branch.inherited), store.failures(key), store.calls.replies(key)
    )
    async with replaying(prepared, study, store, Groups(lambda _: {})) as replay:
        used = await replay.used_by(attempt)
    if not scenario.reached:
        raise InputError(
            "That episode does not replay as far as the speech: its scenario, or beacof's prompts, have "
            "changed since. Run the case again, and branch off the new run."
        )
    prefix = "" if branch.part is None else part_prefix(branch.part)
    return tuple(sorted({(one.seat, one.step) for one in used if one.step.startswith(prefix)}))
