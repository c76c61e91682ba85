"""What plots and drawings share: colours, fonts, users' text, and saving."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import IO, Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from gdl.diagnostics import Problem, usage_error
from gdl.files import PathLike, replacing
from gdl.report.style import USUAL, Style
from gdl.text import listed, shortened

MISSING_GLYPHS = Problem(
    "P001", "missing-glyphs", "No installed font has some characters of a name.", severity="warning"
)

SUFFIXES = (".png", ".svg", ".pdf")
# Dark enough for text, and apart for colour-blind readers.
COLOURS = ("#0b62a4", "#c8401b", "#1b8a5a", "#8e4ba8", "#b07a00", "#0e8f9f", "#c23b80", "#6b4f2f")
GREYS = ("#000000", "#777777", "#444444")
FILLS = ("#b0b0b0", "#ffffff", "#e0e0e0")
DASHES = ("-", "--", ":", "-.", (0, (8, 2, 1, 2, 1, 2)))
MARKERS = "os^DvX*"
HATCHES = ("", "///", "...", "\\\\\\", "|||", "ooo", "---", "+++")
INK, GREY, FAINT = "#222222", "#666666", "#b8b8b8"
STOPPED_EARLY = "Stopped early by Ctrl-C: the work was not finished."
MOST_PIXELS = 40_000_000
LONGEST_SIDE = 30_000

_WIDER_FONTS = ("Noto Sans CJK JP", "Noto Sans", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode MS")
_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_EMBEDDED_FONTS: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}
"""TrueType, since journals refuse Matplotlib's default of Type 3."""
_GREY = ContextVar("grey", default=False)


class Picture(Figure):
    """A figure that a notebook shows without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """The user's settings for saving hold, but for a ground that could hide the text and for the kind of font."""
        with matplotlib.rc_context({"savefig.facecolor": "auto", "savefig.edgecolor": "auto", **_EMBEDDED_FONTS}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=100)


def colour(number: int) -> str:
    """That of a player or a series, or its grey while `inked` says so."""
    palette = GREYS if is_grey() else COLOURS
    return palette[number % len(palette)]


def line_look(number: int) -> dict[str, Any]:
    """What tells a series from the others. In grey, the counts of shades, dashes and markers have no common factor."""
    if is_grey():
        dash, marker = DASHES[number % len(DASHES)], MARKERS[number % len(MARKERS)]
    else:
        dash, marker = DASHES[number // len(COLOURS) % len(DASHES)], MARKERS[0]
    return {"color": colour(number), "linestyle": dash, "marker": marker}


def fill_look(number: int) -> dict[str, Any]:
    """The same for an area."""
    if not is_grey():
        return {"facecolor": colour(number), "edgecolor": "white"}
    return {"facecolor": FILLS[number % len(FILLS)], "edgecolor": GREY, "hatch": HATCHES[number % len(HATCHES)]}


def is_grey() -> bool:
    return _GREY.get()


@contextmanager
def inked(style: Style = USUAL) -> Iterator[None]:
    """Panels that are drawn within this have colour or not, as the style says."""
    token = _GREY.set(style.grey)
    try:
        yield
    finally:
        _GREY.reset(token)


def wrapped(title: str, width: int = 54) -> str:
    """A panel's title, on several lines if it is too long for one."""
    lines = textwrap.wrap(shortened(title, 100), width, break_on_hyphens=False)
    return "\n".join(literal(line, width) for line in lines)


def literal(name: object, most: int = 60) -> str:
    """A user's name as Matplotlib must be given it, so that `$` starts no formula."""
    return shortened(name, most).replace("$", r"\$")


@cache
def fonts() -> list[str]:
    """Matplotlib's own font, then any installed ones that cover more scripts."""
    installed = set(fontManager.get_font_names())
    return ["DejaVu Sans", *(name for name in _WIDER_FONTS if name in installed), "sans-serif"]


@contextmanager
def styled() -> Iterator[None]:
    """The settings under which figures are made and saved. SVG keeps its text as text.

    They start from Matplotlib's defaults, since gdl's colours are for a white ground whatever the user's style.
    """
    with (
        matplotlib.style.context("default"),
        matplotlib.rc_context(
            {
                "font.family": fonts(),
                "font.size": 10,
                "axes.titlesize": 11,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "grid.color": "#e8e8e8",
                "axes.axisbelow": True,
                "legend.fontsize": 9,
                "legend.title_fontsize": 8,
                "legend.frameon": False,
                "legend.borderaxespad": 0,
                "legend.columnspacing": 1.2,
                "legend.handlelength": 1.6,
                "legend.handletextpad": 0.5,
                "figure.constrained_layout.h_pad": 0.08,
                "figure.constrained_layout.w_pad": 0.1,
                "svg.fonttype": "none",
                "svg.hashsalt": "gdl",
                **_EMBEDDED_FONTS,
            }
        ),
    ):
        yield


def check_picture_path(path: PathLike, suffixes: Sequence[str] = SUFFIXES) -> None:
    """Refuse a name that is no picture's, before any work is done for it."""
    if Path(path).suffix.lower() not in suffixes:
        raise usage_error(f"cannot tell what kind of picture {path} is", f"end its name with one of {listed(suffixes)}")


def save_figure(figure: Figure, path: PathLike, keep: Iterable[PathLike]) -> None:
    """`keep` are the files that it must not replace."""
    with replacing(path, keep=keep) as scratch, scratch.open("wb") as file:
        _write(figure, file, Path(path).suffix.lower()[1:], dpi=160)


def rendered(figure: Figure, kind: str, dpi: float = 100) -> bytes:
    file = io.BytesIO()
    _write(figure, file, kind, dpi)
    return file.getvalue()


def _write(figure: Figure, file: IO[bytes], kind: str, dpi: float) -> None:
    width, height = figure.get_size_inches()
    dpi = min(dpi, (MOST_PIXELS / (width * height)) ** 0.5, LONGEST_SIDE / max(width, height))
    with styled(), warnings.catch_warnings(record=True) as missing:
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", "Glyph .* missing")
        figure.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind], facecolor="white")
    if missing and kind != "svg":
        message = "no installed font has all the characters of the names, so some show as boxes"
        MISSING_GLYPHS.at(None, message, "write SVG, or install the font Noto Sans CJK").warn()
