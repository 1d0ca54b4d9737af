"""What a scenario makes of a whole run: estimates, remarks, tables and charts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import attrs

from beacof._display import Displayed
from beacof._errors import InputError
from beacof._json import to_plain
from beacof._stats.intervals import Estimate

Value = float | Estimate | None
Points = Mapping[Any, Mapping[Any, Value]] | Iterable[tuple[Any, Any, Value]]


def as_estimate(value: Any) -> Estimate | None:
    """A number, an estimate or its JSON. What is not finite is None, and a number's `n` is 0."""
    given = plain if isinstance(plain := to_plain(value), dict) else {"mean": plain}
    match given.get("mean", ""), given.get("ci95"):
        case None, _:
            return None
        case int() | float() as mean, [int() | float() as low, int() | float() as high]:
            return Estimate(float(mean), (low, high), given.get("n") or 0, given.get("sd"))
        case int() | float() as mean, _:
            return Estimate(float(mean), None, given.get("n") or 0, given.get("sd"))
    raise ValueError(f"{value!r:.60} is neither a number nor an Estimate")


def _names(names: Iterable[object]) -> list[str]:
    return [str(name) for name in names]


def _rows(rows: Iterable[Iterable[Any]]) -> list[list[Any]]:
    return [[str(cell) if isinstance(cell, Estimate) else cell for cell in row] for row in rows]


def _points(given: Points) -> list[tuple[str, float | str, Estimate | None]]:
    if isinstance(given, Mapping):
        if not all(hasattr(values, "items") for values in given.values()):
            raise ValueError("a chart's points are {name: {x: value}}, or (name, x, value) triples")
        given = [(name, x, value) for name, values in given.items() for x, value in values.items()]
    plain = ((name, to_plain(x), value) for name, x, value in given)
    return [(str(name), x if type(x) in (int, float) else str(x), as_estimate(y)) for name, x, y in plain]


@attrs.frozen(repr=False)
class View(Displayed):
    title: str = attrs.field(converter=str)
    caption: str = attrs.field(default="", kw_only=True, converter=str)
    arm: str = attrs.field(default="", kw_only=True, converter=str)
    """A page of the report shows one arm's views at a time, and a menu picks it."""
    terminal: bool = attrs.field(default=True, kw_only=True)
    """False keeps it to the report."""
    replaces_scores: bool = attrs.field(default=False, kw_only=True)
    """It shows the run's scores, so the usual table of them is left out."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.title!r}>"


@attrs.frozen(repr=False)
class Table(View):
    """Rows of text, numbers and estimates."""

    columns: list[str] = attrs.field(converter=_names)
    rows: list[list[Any]] = attrs.field(converter=_rows)
    kind: str = attrs.field(default="beacof.Table", init=False)

    def __attrs_post_init__(self) -> None:
        if not self.columns:
            raise ValueError(f"the table '{self.title}' has no columns")
        for number, row in enumerate(self.rows, 1):
            if len(row) != len(self.columns):
                raise ValueError(
                    f"row {number} of '{self.title}' has {len(row)} cells, not {len(self.columns)}"
                )


@attrs.frozen(repr=False)
class Chart(View):
    points: list[tuple[str, float | str, Estimate | None]] = attrs.field(converter=_points)
    x: str = attrs.field(default="", kw_only=True, converter=str)
    y: str = attrs.field(default="", kw_only=True, converter=str)
    bounds: tuple[float, float] | None = attrs.field(default=None, kw_only=True)
    """The ends of the values' scale; by default those of the values."""

    def __attrs_post_init__(self) -> None:
        if len({(name, x) for name, x, _ in self.points}) < len(self.points):
            raise ValueError(f"'{self.title}' has two values for one point")
        match to_plain(self.bounds):
            case None:
                return
            case [int() | float() as low, int() | float() as high] if low < high:
                return
        raise ValueError(f"the bounds of '{self.title}' must be two finite numbers, the lower first")


@attrs.frozen(repr=False)
class LineChart(Chart):
    """`points` is {line: {x: value}}, or such triples. Where an x is a name, the points are not joined."""

    kind: str = attrs.field(default="beacof.LineChart", init=False)


@attrs.frozen(repr=False)
class HeatMap(Chart):
    """`points` is {row: {column: value}}, or such triples. `x` names the columns and `y` the rows."""

    means: bool = attrs.field(default=False, kw_only=True)
    """Add the mean of each row and of each column."""
    kind: str = attrs.field(default="beacof.HeatMap", init=False)


_KINDS: Mapping[str, type[View]] = {f"beacof.{cls.__name__}": cls for cls in (Table, LineChart, HeatMap)}


@attrs.frozen(kw_only=True)
class Findings:
    metrics: Mapping[str, Mapping[str, Estimate]] = attrs.field(factory=dict)
    """By arm and name."""
    remarks: Sequence[str] = ()
    pages: Mapping[str, Sequence[View]] = attrs.field(factory=dict)
    plain: Mapping[str, Any] = attrs.field(factory=dict)
    """All but the metrics, as JSON. `of` reads it back."""

    @classmethod
    def of(cls, returned: Mapping[str, Any]) -> Self:
        """From what `summarise` returned. A value of the wrong shape stays as data, and a remark says why."""
        if not isinstance(returned, Mapping):
            raise InputError(
                f"Findings must be a mapping, such as {{'remarks': [...]}}, not {returned!r:.60}."
            )
        plain = {str(key): _plain(key, value) for key, value in returned.items()}
        remarks = _names(_listed(plain.get("remarks")))
        metrics, pages = {}, {}
        for key, value in dict(plain).items():
            try:
                if key == "metrics":
                    metrics = _metrics(value or {})
                    del plain[key]
                elif value and (key == "tables" or _holds_views(value)):
                    views = (_view(one, key) for one in _listed(value))
                    pages[key] = [view for view in views if not isinstance(view, Chart) or view.points]
            except (TypeError, ValueError) as error:
                if (problem := f"The finding `{key}` is only kept as data: {error}.") not in remarks:
                    plain["remarks"] = remarks = [*remarks, problem]
        return cls(metrics=metrics, remarks=remarks, pages=pages, plain=plain)

    @property
    def headline(self) -> str:
        return given if isinstance(given := self.plain.get("headline"), str) else ""

    @property
    def views(self) -> list[View]:
        return [view for page in self.pages.values() for view in page]

    @property
    def replaces_scores(self) -> bool:
        return any(view.replaces_scores for view in self.views)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _plain(key: str, value: Any) -> Any:
    def without_defaults(table: Table) -> dict[str, Any]:
        return attrs.asdict(table, filter=lambda field, part: part != field.default)

    if key == "tables" and isinstance(value, list):  # there a table needs no `kind`
        value = [without_defaults(one) if isinstance(one, Table) else one for one in value]
    try:
        return to_plain(value)
    except TypeError as error:
        raise InputError(f"The finding `{key}` may hold only what JSON can: {error}.") from None


def _holds_views(value: Any) -> bool:
    if isinstance(value, dict):
        return str(value.get("kind")) in _KINDS or _holds_views(list(value.values()))
    return isinstance(value, list) and any(map(_holds_views, value))


def _view(given: Any, key: str) -> View:
    match given:
        case {"kind": str(kind)} if kind in _KINDS:
            cls = _KINDS[kind]
        case {"columns": list(), "rows": list()} if key == "tables":
            cls = Table
        case _:
            raise ValueError(f"{given!r:.60} is not a Table, a LineChart or a HeatMap")
    names = attrs.fields_dict(cls).keys() - {"kind"}
    parts: dict[str, Any] = {name: part for name, part in given.items() if name in names}
    return cls(parts.pop("title", ""), **parts)


def _metrics(given: Any) -> dict[str, dict[str, Estimate]]:
    if not isinstance(given, dict) or not all(isinstance(values, dict) for values in given.values()):
        raise ValueError("it must be {arm: {name: number or Estimate}}")
    return {
        arm: {name: estimate for name, value in values.items() if (estimate := as_estimate(value))}
        for arm, values in given.items()
    }
