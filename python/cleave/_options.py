"""From keywords to the command line's options."""

import math
import os
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np

from cleave._errors import UsageError

Options = list[tuple[str, str]]

_RATIOS = {"ratios", "test", "valid", "max-width", "size"}
# These take one list with commas. Other options are repeated.
_LISTS = {"ratios", "sizes", "names", "cuts", "last"}
# To leave one of these out would silently give another split.
_KEYS = {
    "stratify",
    "labels",
    "bins",
    "group",
    "linked",
    "hash",
    "time",
    "per",
    "by",
    "range",
    "on",
    "similar",
    "overlap",
}


def simplest_fraction(number: Any) -> Fraction:
    """The fraction with the least denominator that rounds to this float, in the float's own precision."""
    below, exact, above = (
        Fraction(float(each)) for each in (np.nextafter(number, -number), number, np.nextafter(number, 2 * number))
    )
    return _simplest_between((below + exact) / 2, (exact + above) / 2)


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    whole = math.floor(low)
    if whole + 1 < high:
        return Fraction(whole + 1)
    if whole == low:
        return whole + Fraction(1, math.floor(1 / (high - whole)) + 1)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def _closed(ratios: list[Any]) -> list[Any]:
    """Floats such as [p, 1 - p] miss 1 by a rounding error, which must neither fail nor become one more part."""
    if len(ratios) < 2 or not all(isinstance(ratio, float | np.floating) and 0 < ratio < 1 for ratio in ratios):
        return ratios
    if abs(math.fsum(ratios) - 1) > len(ratios) * np.spacing(max(ratios)):
        return ratios
    return [*ratios[:-1], 1 - sum(map(simplest_fraction, ratios[:-1]))]


def _text(name: str, value: Any) -> str:
    if name in _RATIOS and isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) < math.inf:
        fraction = value if isinstance(value, Fraction) else simplest_fraction(value)
        return f"{fraction.numerator}/{fraction.denominator}"
    if isinstance(value, np.timedelta64):
        return f"{value / np.timedelta64(1, 's')}s"
    if isinstance(value, timedelta):
        return f"{value.total_seconds()}s"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, type):
        return {"str": "text", "bytes": "binary", "datetime": "timestamp"}.get(value.__name__, value.__name__)
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def options_of(keywords: Mapping[str, Any]) -> Options:
    options: Options = []
    for keyword, value in keywords.items():
        name = keyword.removesuffix("_").replace("_", "-")
        if name in _KEYS and isinstance(value, list | tuple | Mapping) and not value:
            raise UsageError(f"{keyword}= needs at least one column")
        if isinstance(value, bool | np.bool_):
            if value or name == "header":
                options.append((name if value else "no-header", ""))
        elif isinstance(value, Mapping):
            options += [(name, f"{column}={_text(name, each)}") for column, each in value.items()]
        elif name in _LISTS and isinstance(value, Iterable) and not isinstance(value, str):
            items = _closed(list(value)) if name == "ratios" else value
            options.append((name, ",".join("rest" if each is None else _text(name, each) for each in items)))
        elif isinstance(value, list | tuple):
            options += [(name, _text(name, each)) for each in value]
        elif hasattr(value, "__len__") and not isinstance(value, str):
            raise UsageError(f"{keyword}= takes a column's name or a list of names; train_test_split takes values")
        elif value is not None:
            options.append((name, _text(name, value)))
    return options
