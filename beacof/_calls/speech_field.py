"""Reading the speech of someone who holds a secret.

A model may reason aloud in any format, and no list of tags is complete. So such a speaker fills a field,
and nothing outside that field is published.
"""

from beacof._calls.fields import Field
from beacof._calls.parse import filled


def speech_field(longest: int | None = None) -> Field:
    return Field.text("what you say", longest)


def filled_speech(reply: str, cut: bool) -> str:
    return str(filled(reply, Field.group({"speech": speech_field()}), cut)["speech"])
