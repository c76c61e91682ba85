"""What stands round the body of a LaTeX file: a list of what it needs, or a whole document."""

from collections.abc import Sequence
from pathlib import Path

from gdl.diagnostics import Problem
from gdl.files import PathLike
from gdl.report.latex.text import IN_T1, unsettable
from gdl.text import listed

BEYOND_PDFLATEX = Problem(
    "P003", "beyond-pdflatex", "A name has characters that pdflatex cannot set.", severity="warning"
)

_UNICODE_FONT = r"\usepackage{fontspec}\setmainfont{DejaVu Sans}"
NO_WIDER = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_NO_TALLER = r"\resizebox*{!}{\ifdim\totalheight>0.9\textheight0.9\textheight\else\totalheight\fi}"
_OWN_PAGE = r"""% The page is cut to fit.
\ifdefined\pdfpagewidth\else\let\pdfpagewidth\pagewidth\let\pdfpageheight\pageheight\fi
\pdfpagewidth=\dimexpr\wd\drawing+12pt\relax
\pdfpageheight=\dimexpr\ht\drawing+\dp\drawing+12pt\relax
\hoffset=\dimexpr6pt-1in\relax\voffset=\hoffset
\shipout\box\drawing"""


def is_latex_path(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".tex"


def framed(body: str, preamble: Sequence[str], *, standalone: bool, is_box: bool = False) -> str:
    """A document whose body `is_box`, as a drawing is, has one page of just that size. A fragment shrinks to fit."""
    if is_box and not standalone:
        shrinking = f"% These two shrink it if it would run off the page.\n{NO_WIDER}{{%\n{_NO_TALLER}{{%"
        body, preamble = f"{shrinking}\n{body}\n}}}}%", [*preamble, r"\usepackage{graphicx}"]
    engine = "pdflatex"
    if foreign := unsettable(body):
        engine, preamble = "lualatex or xelatex, and a font that has all its letters", [*preamble, _UNICODE_FONT]
        BEYOND_PDFLATEX.at(None, f"pdflatex cannot set {listed(foreign)}", f"compile it with {engine}").warn()
    elif any(letter in body for letter in IN_T1):
        preamble = [*preamble, r"\usepackage[T1]{fontenc}"]
    if not standalone:
        use = f"% To \\input. It compiles with {engine}{', given this in the preamble:' if preamble else '.'}"
        return "\n".join([use, *(f"%   {line}" for line in preamble), body, ""])
    if is_box:
        start, end = (
            [r"\newsavebox\drawing", r"\begin{document}", r"\begin{lrbox}\drawing"],
            [r"\end{lrbox}", _OWN_PAGE],
        )
    else:
        start, end = [r"\usepackage[margin=2cm]{geometry}", r"\pagestyle{empty}", r"\begin{document}"], []
    head = [f"% Compile it with {engine}.", r"\documentclass{article}", *preamble]
    return "\n".join([*head, *start, body, *end, r"\end{document}", ""])
