"""How results show themselves, in the words of the command."""

import json
from typing import Any

from cleave import _native

# As text and as HTML.
Summary = tuple[str, str]


def summary_of(result: dict[str, Any]) -> Summary:
    """Takes a manifest or an audit's result before any caller has had it, since the native half trusts its shape."""
    text, html = _native.summary(json.dumps(result))
    return text.rstrip("\n"), html


class Summarized:
    """Shows its summary in a terminal and in a notebook. One that a caller has made has none."""

    _summary: Summary | None = None

    def __repr__(self) -> str:
        return self._summary[0] if self._summary else super().__repr__()

    def _repr_html_(self) -> str | None:
        return self._summary[1] if self._summary else None


class Report(Summarized, dict[str, Any]):
    """The dict that `cleave audit --json` prints. It shows itself as the command does, and `dict(report)` as data."""


def report_of(result: dict[str, Any]) -> Report:
    report = Report(result)
    report._summary = summary_of(result)
    return report


# Pickles should not name a private module.
Report.__module__ = "cleave"
