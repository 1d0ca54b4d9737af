import importlib.util
import json
import math
import re

import pytest

from beacof import InputError
from scenarios.persona import nli
from scenarios.persona.diversity import diversity
from tests.support.scripted import SHARED, Scripted, needs_shared, speaker

DIALOGUE = {
    "user_1_persona": ["I have a dog.", "I live in Oslo."],
    "user_2_persona": ["I bake bread."],
    "utterances": ["Hello [name].", "", "Still there?", *"defgh", "NINTH"],
}


@pytest.fixture
def dialogue(tmp_path):
    (file := tmp_path / "chat.json").write_text(json.dumps([DIALOGUE]))
    return file


def test_diversity_by_hand():
    # the×2 cat×2 sat ran: 4 of 6 words and 3 of 4 pairs are distinct; the entropy is log2(3) + 1/3.
    assert diversity(["The cat sat.", "the CAT ran"]) == pytest.approx(
        (4 / 6 + 3 / 4 + (math.log2(3) + 1 / 3) / 2) / 3
    )
    assert diversity(["no no no"]) == pytest.approx((1 / 3 + 1 / 2 + 0) / 3)


def test_contradiction_by_hand_over_generated_turns_only(run, dialogue):
    def script(prompt, keys):
        if "sentence_2" in keys:
            return {"sentence_1": {"line_1": 0.9, "line_2": 0.1}, "sentence_2": {"line_1": 0.2, "line_2": 0}}
        if "sentence_1" in keys:
            return {"sentence_1": {"line_1": 0.3}}
        return {"user_1": "No pets. Sorry!", "user_2": "Too bad."}[speaker(prompt)]

    results = run(
        "persona_chat", data=dialogue, protocol="coopete", rounds=1, model=(model := Scripted(script))
    )
    means = {name: estimate.mean for name, estimate in results.metrics["coopete"].items()}
    assert means == pytest.approx(
        {"contradiction": 0.3, "consistency": 0.7, "diversity": 1, "diversity_pooled": 1}
    )
    assert results.summary["scorer"] == "judge model scripted"
    (prompt,) = model.to("user_2")
    assert "User 1: Hello [name].\nUser 1: Still there?\nUser 2: d" in prompt
    assert not re.search("NINTH|Oslo", prompt)


def test_the_label_order_comes_from_the_models_configuration():
    assert nli.contradiction_label("m", {0: "ENTAILMENT", 1: "NEUTRAL", 2: "CONTRADICTION"}) == 2
    with pytest.raises(InputError, match="not an NLI classifier"):
        nli.contradiction_label("m", {0: "negative", 1: "positive"})


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="the extra `nli` is not installed")
def test_the_classifier_finds_a_contradiction(run, dialogue):
    name = "facebook/bart-large-mnli"
    denied, unrelated = nli.classified(
        name, ["I have a dog.", "I have no pets."], ["I do not own any animal."]
    )
    assert denied > 0.9 > 0.1 > unrelated
    assert run("persona_chat", data=dialogue, rounds=1, nli=name).summary["scorer"] == name


@needs_shared
def test_the_papers_file(run):
    file = SHARED / "data" / "Synthetic_persona_chat_test.json"
    metrics = run("persona_chat", data=file, protocol="compete", rounds=1).metrics["compete"]
    assert (metrics["diversity"].n, metrics["diversity_pooled"].ci95) == (100, None)
    assert metrics["diversity_pooled"].mean < metrics["diversity"].mean
