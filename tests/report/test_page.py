import re

import pytest

from darter import InputError
from darter.report import figures
from darter.report.page import Fact, Page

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
