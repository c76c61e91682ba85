"""A drawing's words and colours in LaTeX."""

from __future__ import annotations

from collections.abc import Iterator

from gdl.report.drawing.diagram import Diagram, Words
from gdl.report.drawing.grey import grey_of
from gdl.report.drawing.matrix import EQUILIBRIUM
from gdl.report.figures import COLOURS, FAINT, GREY, INK
from gdl.report.latex.text import escaped

_NAMES = {INK: "ink", GREY: "remark", FAINT: "unplayed", EQUILIBRIUM: "shaded"}


class Palette:
    """Gives colours their names, and remembers which were used."""

    def __init__(self, diagram: Diagram, grey: bool) -> None:
        self._grey = grey
        self._names = _NAMES | {
            colour: f"{'player' if diagram.is_tree else 'colour'}{number}" for number, colour in enumerate(COLOURS, 1)
        }
        self._used: set[str] = set()

    def name(self, colour: str) -> str:
        self._used.add(colour)
        return self._names[colour]

    def definitions(self) -> Iterator[str]:
        for colour, name in self._names.items():
            if colour in self._used:
                code = (grey_of(colour) if self._grey else colour)[1:].upper()
                yield rf"\definecolor{{{name}}}{{HTML}}{{{code}}}%"

    def coloured(self, latex: str, colour: str) -> str:
        return rf"\textcolor{{{self.name(colour)}}}{{{latex}}}"

    def words(self, words: Words, between: str, around: str = "") -> str:
        """Those in the colour that is `around` them need none of their own."""
        texts = [(escaped(text) or "{}", colour) for text, colour in words]
        return between.join(text if colour == around else self.coloured(text, colour) for text, colour in texts)
