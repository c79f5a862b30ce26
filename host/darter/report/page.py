"""The page that every report fills: one file, with no outside resource. All text is escaped."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from darter.errors import InputError
from darter.report.figures import svg

_HEAD_BYTES = 1 << 16  # holds a page's styles and its masthead
_TEMPLATES = Environment(
    loader=PackageLoader("darter.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Fact(NamedTuple):
    """A headline figure. `note` says how it was found."""

    label: str
    value: str
    note: str = ""


def amount(value: float) -> str:
    """Whole from 100 up, and to three figures below."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return not head or b'<span class="brand">darter</span>' in head


class Page:
    """Blocks appear in the order that they are added."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title = title
        self._subtitle = subtitle
        self._blocks: list[Markup] = []

    def facts(self, facts: Iterable[Fact]) -> None:
        self._add("facts", list(facts))

    def heading(self, text: str) -> None:
        self._add("heading", text)

    def text(self, text: str) -> None:
        self._add("paragraph", text)

    def warning(self, text: str) -> None:
        self._add("warning", text)

    def figure(self, figure: Figure, caption: str) -> None:
        self._add("image", data_uri("image/svg+xml", svg(figure)), caption)

    def image(self, png: bytes, caption: str) -> None:
        self._add("image", data_uri("image/png", png), caption)

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[object]], folded: str = ""
    ) -> None:
        """With `folded`, the table is hidden under that label until it is clicked."""
        self._add("table", header, list(rows), folded)

    def template(self, name: str, **values: Any) -> None:
        self._blocks.append(Markup(_TEMPLATES.get_template(name).render(values)))

    def html(self) -> str:
        return _TEMPLATES.get_template("page.html.j2").render(
            title=self._title,
            subtitle=self._subtitle,
            blocks=self._blocks,
            version=version("darter"),
        )

    def save(self, path: Path) -> None:
        """Replaces an earlier report, but no other page."""
        if path.exists() and not _is_report(path):
            raise InputError(f"{path} exists and is not a report: name another place")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.html(), "utf-8", errors="replace")

    def _add(self, macro: str, *arguments: object) -> None:
        blocks = _TEMPLATES.get_template("blocks.html.j2").module
        self._blocks.append(getattr(blocks, macro)(*arguments))
