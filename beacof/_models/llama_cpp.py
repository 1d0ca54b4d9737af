"""What llama.cpp takes beyond the chat-completions format, embedded or as `llama-server`."""

from typing import Any

from beacof._models.interface import Request
from beacof._models.spec import ModelSpec

_SPARED = list('\n:"*0123456789')  # llama.cpp's own four, and digits: a penalised figure comes out altered
_SENTENCE = r"""
sentence ::= ([^.!?。！？\n] | [0-9] "." [0-9] | short)+ [.!?。！？] ["”]?
quoted ::= ([^.!?。！？\n"”] | [0-9] "." [0-9] | short)+ [.!?。！？]? ["]
short ::= ("Mr" | "Mrs" | "Ms" | "Dr" | "St" | "Art" | " vs" | " " [ap] ".m" | "e.g" | "i.e") "."
"""


def options(request: Request, spec: ModelSpec) -> dict[str, Any]:
    """Plain sampling, and a speech held to its number of sentences."""
    given: dict[str, Any] = {"top_k": 0, "top_p": spec.top_p or 1.0, "min_p": 0.0}
    if request.prefill.endswith('"'):  # a quotation has been opened: it must be closed, and is meant to copy
        more = (request.sentences or 1) - 1
        given["grammar"] = f"root ::= quoted sentence{{0,{more}}}{_SENTENCE}"
    elif request.sentences and not request.schema:
        given["grammar"] = f"root ::= sentence{{1,{request.sentences}}}{_SENTENCE}"
        # Small models copy whole speeches from the transcript, so long copied runs are penalised.
        given |= {
            "dry_multiplier": 0.8,
            "dry_allowed_length": 4,
            "dry_penalty_last_n": spec.context,
            "dry_sequence_breakers": _SPARED,
        }
    return given
