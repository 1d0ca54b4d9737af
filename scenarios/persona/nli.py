"""The probability that a sentence contradicts a line of a persona: from the judge model, or a classifier."""

import functools
import threading
from collections.abc import Sequence
from typing import Any

from beacof import Episode, Field, InputError

PAPER_CLASSIFIER = "ynie/roberta-large-snli_mnli_fever_anli_R1_R2_R3-nli"
_ONE_AT_A_TIME = threading.Lock()


async def judged(episode: Episode, persona: Sequence[str], said: Sequence[str], step: str) -> list[float]:
    """One probability for each (sentence, line), from the judge model."""
    model = episode.judge_model
    if episode.spec(model).small:
        probes = (
            episode.probe(
                f'Could one person truthfully say both of these? Answer Yes or No.\n"{sentence}"\n"{line}"',
                ("Yes", "No"),
                model=model,
                seat="judge",
                step=step,
            )
            for sentence in said
            for line in persona
        )
        return [odds["No"] / sum(odds.values()) for odds in await episode.gather(*probes)]
    lines = {f"line_{n}": line for n, line in enumerate(persona, 1)}
    spoken = {f"sentence_{n}": sentence for n, sentence in enumerate(said, 1)}
    listing = "\n".join(f"{key}: {text}" for key, text in (lines | spoken).items())
    prompt = (
        f"The lines describe a person, and the sentences are what they said.\n{listing}\n\n"
        "For each sentence and each line, give the probability that the sentence contradicts the line. "
        "Unrelated is not contradictory."
    )
    fields = dict.fromkeys(spoken, Field.group(dict.fromkeys(lines, Field.number(0, 1))))
    room = 20 + 12 * len(lines) * len(spoken)
    table = await episode.ask(prompt, fields, model=model, seat="judge", step=step, max_tokens=room)
    return [probability for row in table.values() for probability in row.values()]


def classified(name: str, persona: Sequence[str], said: Sequence[str]) -> list[float]:
    """One probability for each (sentence, line), from a Hugging Face classifier. The line is the premise."""
    import torch

    tokenizer, model, label = classifier(name)
    found: list[float] = []
    with _ONE_AT_A_TIME, torch.inference_mode():
        for sentence in said:
            batch = tokenizer(
                list(persona), [sentence] * len(persona), padding=True, truncation=True, return_tensors="pt"
            )
            found += model(**batch).logits.softmax(-1)[:, label].tolist()
    return found


@functools.cache
def classifier(name: str) -> tuple[Any, Any, int]:
    """The tokenizer, the model, and which of its outputs means contradiction."""
    try:
        import torch  # noqa: F401
        import transformers
    except ImportError:
        raise InputError(
            "An NLI classifier needs the extra `nli`: pip install '.[nli]' in the checkout."
        ) from None
    try:
        label = contradiction_label(name, transformers.AutoConfig.from_pretrained(name).id2label)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(name).eval()
        return transformers.AutoTokenizer.from_pretrained(name), model, label
    except OSError as error:
        raise InputError(f"The classifier {name} could not be loaded: {str(error).splitlines()[0]}") from None


def contradiction_label(name: str, labels: dict[int, str]) -> int:
    found = [index for index, label in labels.items() if label.lower().startswith("contradict")]
    if len(found) != 1:
        raise InputError(f"{name} is not an NLI classifier: its labels are {', '.join(labels.values())}.")
    return found[0]
