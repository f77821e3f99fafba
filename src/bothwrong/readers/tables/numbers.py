"""Numbers as people write them: with units, decimal commas or grouped thousands."""

import re
from collections.abc import Mapping

import polars as pl

from bothwrong.readers import names
from bothwrong.readers.tables.cells import MISSING, CellError, as_text, by_value, spelling

DOLLARS = {"$": 1.0, "us$": 1.0, "usd": 1.0}
SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 0.001, "min": 60.0}
PERCENT = {"%": 0.01}

_WITH_UNIT = re.compile(r"([a-z$]*)\s*([-+]?[\d.,][\d.,' ]*(?:e[-+]?\d+)?)\s*([a-z$%]*)")
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 is a thousand in London, and one in Paris
_SURE_COMMA = r",(\d{1,2}|\d{4,})(\D*|[eE].*)$|^\D*0,\d|\.\d{3},|\d{4},\d"
_SURE_POINT = r"\.(\d{1,2}|\d{4,})(\D*|[eE].*)$|^\D*0\.\d|,\d{3}[.,]|\d{4}\.\d"


def decimal_mark(cells: pl.Series) -> str | None:
    """The mark that the column's own values show to be the decimal one."""
    text = as_text(cells)
    if text.str.contains(_SURE_COMMA).any():
        return ","
    return "." if text.str.contains(_SURE_POINT).any() else None


def number(text: str, units: Mapping[str, float], mark: str | None, bare: float = 1) -> float:
    """`bare` scales a number that names no unit. Raises ValueError, with what is wrong."""
    found = _WITH_UNIT.fullmatch(spelling(text).replace("−", "-"))
    unit = found[1] + found[3] if found else ""
    if not found or (unit and unit not in units):
        raise ValueError("is not a number.")
    digits = re.sub(r"[' ](?=\d{3}\b)", "", found[2].strip())
    if not re.fullmatch(_EITHER, digits):
        mark = "," if re.search(_SURE_COMMA, digits) else "."
    elif mark is None and "," in digits:
        raise ValueError("could hold a decimal comma or a thousands mark. Write it with a point.")
    grouping = "." if mark == "," else ","
    if re.search(rf"\{grouping}(?!\d{{3}}\b)", digits):
        raise ValueError("is not a number.")
    try:
        value = float(digits.replace(grouping, "").replace(",", "."))
    except ValueError:
        raise ValueError("is not a number.") from None
    scale = units[unit] if unit else bare
    return value / round(1 / scale) if scale < 1 else value * scale  # 7% must equal 0.07


def amount_of(role: str, cells: pl.Series) -> pl.Series:
    """Costs in US dollars, or latencies in seconds."""
    if role == "cost":
        if re.search("[€£¥₹₩¢]", cells.name) and cells.count():
            problem = "is not in US dollars. Convert the column, or give --column cost="
            raise CellError("bad-value", cells, as_text(cells.drop_nulls())[0], problem)
        return _amounts(cells, DOLLARS)
    if re.search(r"(?i)[ _(\[](min|mins|minutes)\W*$", cells.name):
        return _amounts(cells, SECONDS, 60)
    return _amounts(cells, SECONDS, 0.001 if names.in_milliseconds(cells.name) else 1)


def _amounts(cells: pl.Series, units: Mapping[str, float], bare: float = 1) -> pl.Series:
    """Finite and not negative, or unknown."""
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    plain = cells if cells.dtype.is_numeric() else as_text(cells)
    values = plain.cast(pl.Float64, strict=False)
    if values.null_count() > plain.null_count():
        values = _written(cells, units, bare)
    elif bare != 1:
        values = values / round(1 / bare) if bare < 1 else values * bare
    values = values.fill_nan(None)
    bad = (values < 0) | values.is_infinite()
    if bad.any():
        problem = "is negative or infinite. Leave the cell empty if the amount is unknown."
        raise CellError("bad-value", cells, as_text(cells.filter(bad))[0], problem)
    return values


def _written(cells: pl.Series, units: Mapping[str, float], bare: float) -> pl.Series:
    mark = decimal_mark(cells)

    def read(text: str) -> float | None:
        try:
            return None if spelling(text) in MISSING else number(text, units, mark, bare)
        except ValueError as error:
            advice = f"The units are {', '.join(units)}; an empty cell is unknown."
            raise CellError("bad-value", cells, text, f"{error} {advice}") from None

    return by_value(cells, read, pl.Float64())
