"""One look for every plot. Figures are built without pyplot, so no display is needed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from darter.errors import unknown

# Distinct under the common kinds of colour blindness.
TEAL, ORANGE, VIOLET, GOLD, BLUE, ROSE = PALETTE = (
    "#0b8793", "#e2622b", "#6f52b5", "#d6a400", "#3b7ddd", "#c8478a",
)  # fmt: skip
INK, GREY, FAINT = "#1c2b33", "#7b8a92", "#e3e9ec"
FORMATS = (".png", ".svg", ".pdf")

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "font.size": 9.5,
    "grid.color": FAINT,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "svg.hashsalt": "darter",
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}


@contextmanager
def drawing(width: float = 10.0, height: float = 3.6) -> Iterator[Figure]:
    """An empty figure, in inches. Add its axes and draw inside the block."""
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


def literal(text: str) -> str:
    """A user's text for a label, which Matplotlib would otherwise read as mathematics."""
    return text.replace("$", r"\$")


def svg(figure: Figure) -> bytes:
    image = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure.savefig(image, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return image.getvalue()


def check_format(path: Path) -> None:
    """Lets a command refuse a plot's name before its long work."""
    if path.suffix.lower() not in FORMATS:
        raise unknown("plot format", path.suffix, FORMATS)


def save(figure: Figure, path: Path, dpi: int = 130) -> None:
    check_format(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context(_STYLE):
        figure.savefig(path, dpi=dpi)
