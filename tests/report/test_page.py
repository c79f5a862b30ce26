import re

import pytest

from darter import InputError
from darter.report import figures
from darter.report.page import Fact, Page
from darter.report.spreadsheet import as_text

HOSTILE = "</title><script>alert(1)</script> $\\frac$"


def test_text_stays_text_in_every_block():
    page = Page(HOSTILE, HOSTILE)
    page.facts([Fact(HOSTILE, HOSTILE, HOSTILE)])
    for add in (page.heading, page.text, page.warning):
        add(HOSTILE)
    page.table([HOSTILE], [[HOSTILE]], folded=HOSTILE)
    with figures.drawing() as figure:
        figure.subplots().set_title(figures.literal(HOSTILE))
    page.figure(figure, HOSTILE)
    html = page.html()
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 14
    assert re.findall(r'src="(\w+):', html) == ["data"]


def test_unknown_plot_format(tmp_path):
    with figures.drawing() as figure, pytest.raises(InputError, match="png"):
        figures.save(figure, tmp_path / "plot.pgn")


def test_a_page_replaces_a_report_and_nothing_else(tmp_path):
    path = tmp_path / "index.html"
    for title in ("first", "second"):
        Page(title).save(path)
    assert "<h1>second" in path.read_text("utf-8")
    path.write_text("mine")
    with pytest.raises(InputError, match="not a report"):
        Page("third").save(path)
    assert path.read_text() == "mine"


def test_formulas_stay_text_and_numbers_stay_numbers():
    formulas, plain = ["=a", "@a", "+a.png", "-1+A1", "-2*f(3)"], ["-1.5", "+2e-3", "-", "a=b"]
    assert [as_text(cell) for cell in formulas + plain] == [f"'{f}" for f in formulas] + plain
