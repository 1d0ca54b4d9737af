"""One way of writing each formula: math-verify reads it, and SymPy works it out.

math-verify's own comparison is of no use to a vote. It rounds, it is not transitive, and only a signal to the
main thread stops it. So the work is bounded by the size of the formula instead, which gives the same result
on every thread and machine.
"""

import functools
import logging
import math
import threading
from typing import Any

import math_verify
import sympy

_LARGEST = 10**100
_HIGHEST_POWER = 333
_HIGHEST_DEGREE = 24
_MOST_TERMS = 200
_MOST_OPERATIONS = 60
_FUNCTIONS = (sympy.log, sympy.sin, sympy.cos, sympy.tan, sympy.cot, sympy.sec, sympy.csc)
_INVERSES = (sympy.asin, sympy.acos, sympy.atan)
# Left to itself, it drops whatever looks like a unit, and that includes the variables m, s and t.
_WHOLE = math_verify.LatexExtractionConfig(
    normalization_config=math_verify.LatexNormalizationConfig(malformed_operators=True, boxed="none")
)
_PARSING = threading.Lock()  # ANTLR's parsers share their caches
logging.getLogger("math_verify").setLevel(logging.ERROR)  # it warns that its timeout is off


class _TooHard(Exception):
    pass


@functools.lru_cache(4096)
def worked_out(latex: str) -> tuple[str, bool] | None:
    """An expression, expanded and in LaTeX, and whether it is a constant. None if that cannot be done."""
    with _PARSING:
        found = math_verify.parse(f"${latex}$", [_WHOLE], "no_fallback", "first_match", parsing_timeout=0)
    try:
        value = _simplest(_value(found[0]))
        return str(value) if value.is_Rational else sympy.latex(value, ln_notation=True), bool(
            value.is_number
        )
    except Exception:  # nothing was parsed, it is too hard, or SymPy fails in one of its many ways
        return None


def _simplest(value: Any) -> Any:
    """Without roots below the line, or factors that cancel."""
    if value.is_number:
        return sympy.expand(sympy.radsimp(value, max_terms=2)) if sympy.count_ops(value) <= 12 else value
    plain = all(one.exp.is_Integer for one in value.atoms(sympy.Pow)) and not value.atoms(sympy.Function)
    small = len(value.free_symbols) <= 3 and sympy.count_ops(value) <= 24 and not value.has(sympy.I)
    return sympy.expand(sympy.cancel(value)) if plain and small else value


def _value(node: Any) -> Any:
    """From the leaves up, so that each step is known to be small before it is taken."""
    if node.is_Symbol:
        return sympy.I if node.name == "i" else sympy.Symbol(node.name)
    if node.is_Rational or node in (sympy.pi, sympy.E, sympy.I):
        return node
    if not isinstance(node, sympy.Expr) or not node.args:
        raise _TooHard
    parts = [_value(part) for part in node.args]
    if node.is_Pow:
        _require(_is_modest_power(*parts))
    elif isinstance(node, sympy.exp):
        _require(_is_modest_power(sympy.E, *parts))
    elif node.is_Mul:
        _require(math.prod(map(_terms, parts)) <= _MOST_TERMS)
    elif isinstance(node, sympy.factorial | sympy.binomial):
        _require(all(part.is_Integer and 0 <= part <= _HIGHEST_POWER for part in parts))
    elif isinstance(node, (*_FUNCTIONS, *_INVERSES)):
        _require(not any(part.has(sympy.I, *_FUNCTIONS, *_INVERSES) for part in parts))
    else:
        _require(node.is_Add)
    value = sympy.expand(node.func(*parts))
    _require(
        value.is_finite is not False
        and not value.has(sympy.nan, sympy.zoo)
        and sympy.count_ops(value) <= _MOST_OPERATIONS
        and all(max(abs(one.p), one.q) <= _LARGEST for one in value.atoms(sympy.Rational))
        and all(_is_modest_power(*one.as_base_exp()) for one in value.atoms(sympy.Pow, sympy.exp))
    )
    return value


def _is_modest_power(base: Any, exponent: Any) -> bool:
    # A power of a logarithm would be printed like the logarithm of a power.
    if isinstance(base, sympy.log) and abs(exponent) != 1:
        return False
    if any(not power.exp.is_Rational for power in exponent.atoms(sympy.Pow)):
        return False
    factors = (
        term.as_independent(*term.free_symbols, as_Add=False)[0] for term in sympy.Add.make_args(exponent)
    )
    size = sympy.Add(*(abs(factor.n(3)) for factor in factors))
    highest = _HIGHEST_POWER if base.is_Atom and base.is_number else _HIGHEST_DEGREE
    if not size.is_Number or size > highest or any(one.q > 12 for one in exponent.atoms(sympy.Rational)):
        return False
    return math.comb(int(size) + _terms(base) - 1, int(size)) <= _MOST_TERMS


def _terms(value: Any) -> int:
    """At most this many multiply out, above or below the line."""
    return max((len(one.args) for one in value.atoms(sympy.Add)), default=1)


def _require(small: bool) -> None:
    if not small:
        raise _TooHard
