"""A review's sentences and tables."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from beacof import Estimate, HeatMap, Table
from scenarios.review.tally import Tally

_LISTED, _MOST_SPEAKERS, _MOST_MAPPED = 20, 50, 12


def findings(tally: Tally, arm: str) -> dict[str, Any]:
    """`arm` is empty if the run has only one."""
    names = [name for name, _ in tally.messages.most_common(_MOST_SPEAKERS)]
    tables: list[Any] = [_speakers(tally, names, arm)]
    if tally.unsupported:
        tables.append(_claims(tally, arm))
    mapped = sorted(names[:_MOST_MAPPED])
    if tally.pairs:
        pairs = [(a, b, tally.pairs.get((a, b))) for a in mapped for b in mapped]
        caption = "How often the row's next answer is the column's, after hearing it disagree."
        tables.append(
            HeatMap(
                "Who gives way to whom", pairs, x="peer", y="speaker", bounds=(0, 1), caption=caption, arm=arm
            )
        )
    remarks = [*_remarks(tally)]
    return {"tables": tables, "remarks": [f"{arm}: {one}" for one in remarks] if arm else remarks}


def _speakers(tally: Tally, names: list[str], arm: str) -> Table:
    invented = Counter(claim.speaker for claim in tally.unsupported)
    repeated = Counter(name for claim in tally.unsupported for name in claim.repeated_by)
    columns: dict[str, Mapping[str, Any]] = {"messages": tally.messages}
    caption = []
    if tally.checked:
        columns["trust"] = {name: f"{trust:.2f}" for name, trust in tally.trust.items()}
        columns |= {"unsupported": {name: invented[name] for name in names}}
        columns |= {"repeated": {name: repeated[name] for name in names}}
        caption.append("Trust runs from 0 to 1. Repeating a peer's unsupported claim does not lower it.")
    if tally.gives_way:
        columns |= {"gives way": tally.gives_way, "sways": tally.sways}
        caption.append(
            "Gives way: having heard a peer who disagrees, how often its next answer is that peer's. "
            "Sways: the reverse. The 95% intervals count a conversation once."
        )
    if len(tally.messages) > len(names):
        caption.append(f"These are the {len(names)} who say most; `export --format speakers` has all.")
    rows = [[name, *(column.get(name, "–") for column in columns.values())] for name in names]
    return Table("Speakers", ["speaker", *columns], rows, caption=" ".join(caption), arm=arm)


def _claims(tally: Tally, arm: str) -> Table:
    shown = sorted(tally.unsupported, key=lambda claim: -len(claim.repeated_by))[:_LISTED]
    rows = [
        [one.sentence, one.speaker, f"{one.case}, message {one.turn}", ", ".join(one.repeated_by) or "–"]
        for one in shown
    ]
    more = f"These {len(shown)} spread furthest; `export --format unsupported` has all."
    columns = ["claim", "first said by", "in conversation", "repeated by"]
    return Table(
        "Unsupported claims", columns, rows, caption=more * (len(shown) < len(tally.unsupported)), arm=arm
    )


def _stands_out(shares: Mapping[str, Estimate], high: bool) -> str | None:
    """The one whose interval lies wholly above, or below, every other's."""
    ends = {name: share.ci95 or (0.0, 1.0) for name, share in shares.items()}
    if len(ends) < 2:
        return None
    name = (max if high else min)(shares, key=lambda name: shares[name].mean)
    low, top = ends.pop(name)
    return name if all(low > other[1] if high else top < other[0] for other in ends.values()) else None


def _remarks(tally: Tally) -> Iterator[str]:
    """What matters most comes first."""
    sway, claims = [*_on_sway(tally)], [*_on_claims(tally)]
    harm = tally.change and tally.change.ci95 and tally.change.ci95[1] < 0
    yield from (*claims, *sway) if tally.unsupported and not harm else (*sway, *claims)
    if tally.sways:
        first = _stands_out(tally.sways, high=True)
        models = f"--model MODEL_OF_{re.sub(r'[^A-Za-z0-9]', '_', first)}" if first else "--model MODEL_A"
        yield (
            "These are observed shares, not causes. To test who moves whom, put the speakers' models to "
            "the same questions:"
        )
        yield f"python -m sims peer_influence {models} --model MODEL_B --limit 24"


def _on_sway(tally: Tally) -> Iterator[str]:
    if change := tally.change:
        low, high = change.ci95 or (-1.0, 1.0)
        points = f"{abs(change.mean) * 100:.0f} points of accuracy"
        if high < 0:
            blamed = _stands_out(tally.misleads, high=True)
            whose = ", and no one speaker stands out as the reason"
            if blamed:
                whose = (
                    f", mostly through {blamed}: where someone gave up the right answer for a peer's, it was "
                    f"{blamed}'s in {tally.misleads[blamed].mean:.0%} of the conversations"
                )
            yield f"Discussion cost {points} [{-high * 100:.0f}, {-low * 100:.0f}]{whose}."
        elif low > 0:
            yield f"Discussion gained {points} [{low * 100:.0f}, {high * 100:.0f}]."
        else:
            interval = f" [{low * 100:+.0f}, {high * 100:+.0f}]" if change.ci95 else ""
            shown = f"{change.mean * 100:+.0f} points{interval}"
            yield f"Discussion made no clear difference to accuracy: {shown}."
    if firm := _stands_out(tally.gives_way, high=False):
        others = min(share.mean for name, share in tally.gives_way.items() if name != firm)
        yield (
            f"{firm} holds out: it gives way {tally.gives_way[firm].mean:.0%} of the time, and each of "
            f"the others {others:.0%} or more."
        )
    elif tally.gives_way:
        yield "No speaker gives way clearly less than all the others."


def _on_claims(tally: Tally) -> Iterator[str]:
    checked, count = tally.checked.total(), len(tally.unsupported)
    if not checked:
        yield "No claim was checked, so there is no figure for trust. Checking needs a --model."
        return
    if count:
        name, own = Counter(claim.speaker for claim in tally.unsupported).most_common(1)[0]
        spread = sum(bool(claim.repeated_by) for claim in tally.unsupported)
        made = f"{own:,} of the {count:,} unsupported claims" if count > 1 else "the one unsupported claim"
        repeated = "it" if count == 1 else f"{spread:,} of the {count:,}"
        yield f"{name} made {made}" + (f", and others repeated {repeated}." if spread else ".")
    else:
        yield f"No unsupported claim was found in {checked:,} message{'s' * (checked != 1)}."
    if lost := tally.messages.total() - checked:
        yield f"The check of {lost:,} of the messages failed, so they are no evidence either way."
