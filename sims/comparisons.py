"""The figures of a comparison, as the terminal and the report both print them."""

import math
from collections.abc import Sequence

from beacof import Comparison


def level(family: Sequence[Comparison]) -> str:
    """The confidence level that its intervals share, such as 95% or 98.3%."""
    missed = 100 * (1 - family[0].level)
    return f"{round(100 - missed, 1 - math.floor(math.log10(missed))):g}%"


def p_value(row: Comparison) -> str:
    """The corrected one. It is never rounded up to 0.05."""
    if row.p_holm < 0.001:
        return "<0.001"
    return f"{min(row.p_holm, 0.049) if row.clear else row.p_holm:.3f}"
