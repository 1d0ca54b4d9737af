"""What calls have used."""

import attrs


@attrs.frozen(kw_only=True)
class Usage:
    """Model calls and their tokens. `cost` is None where a price is unknown."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        if not self.calls or not other.calls:
            return self if self.calls else other
        return Usage(
            calls=self.calls + other.calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            # Rounded so that the sum does not depend on the order of its terms.
            cost=None if self.cost is None or other.cost is None else round(self.cost + other.cost, 12),
        )
