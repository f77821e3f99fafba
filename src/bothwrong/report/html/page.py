"""Lays a page out as one file that asks nothing of the network."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from bothwrong.analysis.findings import Seat
from bothwrong.analysis.pictures import Lineup
from bothwrong.errors import Notice
from bothwrong.outcomes import Outcomes
from bothwrong.report.html import drill, sections
from bothwrong.report.html.parts import Opening, Section
from bothwrong.safe_text import for_terminal


@dataclass(frozen=True)
class PageOptions:
    fetch: drill.Fetch | None  # None leaves out item text and replies
    monthly_items: float | None
    command: str | None


@dataclass(frozen=True)
class Page:
    opening: Opening
    summary: Sequence[Section]  # on the first screen, under the opening
    evidence: Sequence[Section]
    lineup: Lineup
    outcomes: Outcomes
    seats: Sequence[Seat]
    warnings: Sequence[Notice]

    def render(self, options: PageOptions) -> str:
        warnings = self.warnings if options.fetch else self._without_item_text()
        script = _asset("drill.js")
        return (
            _environment()
            .get_template("page.html")
            .render(
                opening=self.opening,
                summary=self.summary,
                evidence=self.evidence,
                warnings=len(warnings),
                provenance=sections.provenance(
                    self.outcomes, self.seats, warnings, options.command
                ),
                data=drill.page_data(self.outcomes, self.lineup, options.fetch),
                style=Markup(_asset("page.css")),
                script=Markup(script),
                script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            )
        )

    def _without_item_text(self) -> Sequence[Notice]:
        """A warning may quote an id, so where ids are text only its code is kept."""
        if not drill.ids_that_are_text(self.lineup):
            return self.warnings
        hidden = "The wording is left out, since it may quote an item."
        return [replace(warning, message=hidden) for warning in self.warnings]


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _printable(value: Any) -> Any:
    """Escaping stops markup. This spells out control characters and marks that reorder text."""
    return for_terminal(value, keep_lines=True) if type(value) is str else value
