import json
import re

import cn2an
import pytest

import beacof
from beacof import InputError, read_rows
from scenarios.court.cases import read_cases, read_verdict
from scenarios.court.law import articles, offence, score_verdict
from tests.support.scripted import SHARED, Scripted, needs_shared

GOLD = {
    "articles": ["《刑法》第67条", "《刑法》第264条"],
    "charge": "盗窃罪",
    "months": 7,
    "probation": 0,
    "fine": 1000,
}
PAPER_CASE = {
    **{name: f"OPEN-{name}" for name in ("plaintiff", "defendant", "defendant_info", "facts")},
    **{name: f"CLAIM-{name}" for name in ("case_name", "plaintiff_claim", "defendant_claim")},
    **{name: f"GOLD-{name}" for name in ("case_reason", "court_opinion", "charge", "sentence", "fine")},
    "key_issues": ["CLAIM-key_issues"],
    "legal_citations": ["《GOLD法》第九百条"],
    "raw_data": {"text": "GOLD-raw"},
    "case_id": "case_1",
    "sentence_num": 431,
    "probation": 117,
    "fine_num": 98765,
}


@pytest.mark.parametrize(
    ("citations", "expected"),
    [
        (["《中华人民共和国刑法》第一百三十三条之一第一款第（二）项"], ["《刑法》第133条之1"]),
        (["刑法第133条", "第六十七条第三款", "《刑法》第67条"], ["《刑法》第133条", "《刑法》第67条"]),
        (
            ["《中华人民共和国共和国刑法》第五十二条第一、三款第五十三条"],
            ["《刑法》第52条", "《刑法》第53条"],
        ),
        (
            ["中华人民共和国刑法》第52、53条和《刑诉法》第十五条"],
            ["《刑法》第52条", "《刑法》第53条", "《刑事诉讼法》第15条"],
        ),
        (
            ["Penal Code Articles 20 and 234, paragraph 2"],
            ["Penal Code Article 20", "Penal Code Article 234"],
        ),
        (["Section 4(2) of the Theft Act", "art. 9"], ["Theft Act Article 4", "Theft Act Article 9"]),
    ],
)
def test_citations(citations, expected):
    assert articles(citations) == expected == articles(expected)


@pytest.mark.parametrize(
    ("charge", "alone"),
    [
        ("被告人甲某犯侵犯公民个人信息罪", "侵犯公民个人信息罪"),
        ("被告人犯帮助信息网络犯罪活动罪。", "帮助信息网络犯罪活动罪"),
        ("Guilty of Theft.", "theft"),
    ],
)
def test_the_offence_stands_alone(charge, alone):
    assert offence(charge) == offence(alone) != offence("活动罪")


def test_partial_credit_by_hand():
    verdict = {
        "articles": ["刑法第264条", "第1条", "第2条"],
        "charge": "诈骗罪",
        "months": 12,
        "probation": 0,
        "fine": 1001,
    }
    assert list(score_verdict(verdict, GOLD).values()) == pytest.approx([1 / 3, 1 / 2, 0.4, 0, 1, 0])


@pytest.mark.parametrize(
    ("given", "true", "same"), [(6, 7, 0), (0, 6, 1), (36, 37, 0), (121, -1, 1), (120, -1, 0), (-1, 0, 0)]
)
def test_sentence_bands(given, true, same):
    assert score_verdict(GOLD | {"months": given}, GOLD | {"months": true})["sentence_accuracy"] == same


def test_probation_is_part_of_the_sentence():
    assert not score_verdict(GOLD | {"probation": 1}, GOLD)["sentence_accuracy"]


@pytest.mark.parametrize(("view", "seen"), [("full", 8), ("facts", 4)])
def test_no_gold_field_reaches_any_prompt(run, tmp_path, view, seen):
    (file := tmp_path / "cases.json").write_text(json.dumps([PAPER_CASE]))
    results = run(
        "court_debate", data=file, view=view, model=(model := Scripted()), protocol="beacof,mad,vote"
    )
    assert results.status == "complete"
    assert not re.search(r"GOLD|\b(431|117|98765)\b", "\n".join(model.prompts))
    assert {len(re.findall("OPEN-|CLAIM-", prompt)) for prompt in model.prompts} == {seen}


def test_a_charge_that_is_not_a_candidate_is_named(tmp_path):
    (file := tmp_path / "cases.json").write_text(
        json.dumps([{"facts": "F", "charges": ["a", "b"], "charge": "arson", "months": 1}])
    )
    with pytest.raises(InputError, match="arson"):
        read_cases(file)


@needs_shared
def test_every_gold_verdict_scores_one_against_itself():
    rows = read_rows(SHARED / "data" / "court_gold.json")
    assert len(rows) == 100
    for row in rows:
        gold, cited = read_verdict(row), row.texts("legal_citations")
        arabic = [
            re.sub("(?<=[第之])[零一二三四五六七八九十百]+", lambda m: str(cn2an.cn2an(m[0], "smart")), c)
            for c in cited
        ]
        assert arabic != cited
        assert all(re.fullmatch(r"《.+》第\d+条(之\d)?", article) for article in gold["articles"])
        for citations in (cited, arabic):
            verdict = gold | {"articles": citations, "charge": row.text("charge")}
            assert set(score_verdict(verdict, gold).values()) == {1}
        assert not score_verdict(gold | {"charge": "被告人犯抢劫罪"}, gold)["charge_accuracy"]
        assert (gold["months"] == -1) == (row.id in ("case_48", "case_49"))


@needs_shared
def test_the_papers_file_is_scored(run):
    metrics = run(
        "court_debate", data=SHARED / "data" / "criminal_cases_sample.json", model="synthetic?accuracy=1"
    ).metrics
    assert [
        (metrics["beacof"][name].mean, metrics["beacof"][name].n)
        for name in ("article_f1", "charge_accuracy")
    ] == [(1, 6)] * 2


def test_a_sentence_may_be_a_month_and_a_half(run):
    def judge(prompt, keys):
        verdict = {
            "reasons": "So.",
            "charge": "excessive force",
            "articles": [],
            "months": 1.5,
            "probation": 0,
            "fine": 0,
        }
        return verdict if "months" in keys else None

    (record,) = run("court_debate", model=Scripted(judge), protocol="single").episodes()
    assert record.outcome["months"] == 1.5


def test_a_small_model_is_handed_each_fact_in_turn():
    handed = []

    async def small(request):
        if fact := re.search(r"Speak about this fact: (.*?\.) ", request.messages[-1]["content"]):
            handed.append(fact[1])
            return f" knows this: {fact[1]}"
        return await Scripted()(request)

    beacof.play("court_debate", model=small, models={"small": {"small": True}}, protocol="coopete")
    assert len(set(handed)) == 7
    assert all(word in " ".join(handed) for word in ("knife", "kill", "ambulance"))
