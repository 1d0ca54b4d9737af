"""The route of `--model none`, for work that needs no model."""

from beacof._errors import StopRun
from beacof._models.interface import Call, Reply, Route
from beacof._models.spec import Price

NONE = "none"


class Absent(Route):
    price = Price(input=0, output=0)

    async def send(self, call: Call) -> Reply:
        raise StopRun(f"This needs a model, for '{call.step}' as {call.seat}. Name one in the place of none.")
