"""Reading court cases, in our format or the BEACOF paper's."""

from pathlib import Path
from typing import Any

from beacof import Case, Row, read_rows
from scenarios.court.law import LIFE, articles, offence

# Only these fields can reach a prompt. The second group often gives the verdict away.
_FACTS = {
    "plaintiff": "Prosecutor",
    "defendant": "Defendant",
    "defendant_info": "Background",
    "facts": "Facts",
}
_CLAIMS = {
    "title|case_name": "Case",
    "prosecution_claim|plaintiff_claim": "The prosecution claims",
    "defence_claim|defense_claim|defendant_claim": "The defence claims",
}
_ARTICLES, _MONTHS = "articles|legal_citations", "months|sentence_num"


def read_cases(path: Path) -> list[Case]:
    return [_case(row) for row in read_rows(path, ["facts"])]


def _case(row: Row) -> Case:
    row.text("facts")
    statutes, charges = row.mapping("statutes", {}), [charge for charge in row.texts("charges", []) if charge]
    claims = [f"{label}: {row.text(name)}" for name, label in _CLAIMS.items() if row.has(name)]
    if issues := row.texts("key_issues", []):
        claims.append(f"Issues: {'; '.join(issues)}")
    return Case(
        "\n".join(f"{label}: {row.text(name)}" for name, label in _FACTS.items() if row.has(name)),
        id=row.id,
        data={"claims": claims, "statutes": statutes, "charges": charges},
        gold=_verdict(row, list(statutes), charges),
    )


def read_verdict(row: Row) -> dict[str, Any]:
    months = row.number(_MONTHS)
    if months == 0 and any(word in row.text("sentence", "").lower() for word in ("无期", "死刑", "life")):
        months = LIFE
    verdict = {
        "months": months,
        "probation": row.number("probation", 0),
        "fine": row.number("fine_num|fine", 0),
    }
    for name, value in verdict.items():
        if value < 0 and (name, value) != ("months", LIFE):
            raise row.error(f"{name} cannot be negative")
    return {"articles": articles(row.texts(_ARTICLES, [])), "charge": offence(row.text("charge")), **verdict}


def _verdict(row: Row, statutes: list[str], charges: list[str]) -> dict[str, Any] | None:
    if not any(map(row.has, ("charge", _ARTICLES, _MONTHS))):
        return None
    verdict = read_verdict(row)
    if charges:
        verdict["charge"] = row.choice("charge", charges)
    if statutes and (stray := set(verdict["articles"]) - set(articles(statutes))):
        raise row.error(f"the verdict cites {min(stray)}, which is not among the case's statutes")
    return verdict
