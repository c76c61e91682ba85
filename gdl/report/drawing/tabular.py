"""A payoff matrix as a LaTeX table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gdl.report.drawing.diagram import Diagram, Words
from gdl.report.drawing.latex_words import Palette
from gdl.report.drawing.matrix import EQUILIBRIUM, Matrix
from gdl.report.figures import colour
from gdl.report.latex.text import escaped

PREAMBLE = (r"\usepackage{xcolor}", r"\usepackage{colortbl}", r"\usepackage{hhline}")


def matrices(parts: Sequence[tuple[Matrix, Diagram]], grey: bool) -> str:
    palette = Palette(parts[0][1], grey)
    rows = [row for matrix, diagram in parts for row in _rows(matrix, diagram, palette)]
    return "\n".join([r"\begingroup", *palette.definitions(), f"{stacked(rows)}%", r"\endgroup"])


def stacked(boxes: Sequence[str]) -> str:
    """One under another."""
    if len(boxes) == 1:
        return boxes[0]
    return "\n".join([r"\begin{tabular}{@{}c@{}}", " \\\\ \\noalign{\\smallskip}\n".join(boxes), r"\end{tabular}"])


def _rows(matrix: Matrix, diagram: Diagram, palette: Palette) -> Iterator[str]:
    if diagram.title:
        yield rf"\textbf{{{escaped(diagram.title)}}}"
    for chosen, layer in matrix.layers(diagram.players):
        yield "\n".join(_table(layer, diagram.players, chosen, palette))
    for caption in diagram.captions:
        yield rf"\footnotesize {palette.words(caption, ' ')}"


def _table(matrix: Matrix, players: Words, chosen: Words, palette: Palette) -> Iterator[str]:
    rows, columns = matrix.played.shape
    rule = rf"\hhline{{~~{'-' * columns}}}"  # shading would hide a \cline

    def over(words: Words, span: int = 1) -> str:
        return rf"\multicolumn{{{span}}}{{c}}{{{_heading(words, palette)}}}"

    yield rf"{{\renewcommand\arraystretch{{1.5}}\begin{{tabular}}{{rr|{'c|' * columns}}}"
    for line in filter(None, [chosen, players[1:2]]):
        yield rf"  \multicolumn{{2}}{{c}}{{}} & {over(line, columns)} \\"
    yield rf"  \multicolumn{{2}}{{c}}{{}} & {' & '.join(map(over, matrix.headings[1]))} \\ {rule}"
    for row, heading in enumerate(matrix.headings[0]):
        player = palette.words(players[:1], "") if row == (rows - 1) // 2 else ""
        yield f"  {player} & {_heading(heading, palette)}"
        yield from (f"    & {_cell(matrix, row, column, palette)}" for column in range(columns))
        yield rf"    \\ {rule}"
    yield r"\end{tabular}}"


def _heading(words: Words, palette: Palette) -> str:
    lines = palette.words(words, r" \\ ")
    return (
        lines if len(words) == 1 else rf"\def\arraystretch{{1.1}}\begin{{tabular}}{{@{{}}c@{{}}}}{lines}\end{{tabular}}"
    )


def _cell(matrix: Matrix, row: int, column: int, palette: Palette) -> str:
    best, payoffs = matrix.best[row, column], []
    for player, text in enumerate(map(escaped, matrix.texts[row, column])):
        payoffs.append(palette.coloured(rf"\underline{{{text}}}" if best[player] else text, colour(player)))
    cell = ", ".join(payoffs)
    if matrix.played[row, column]:
        cell = rf"\fbox{{{cell}}}"
    return rf"\cellcolor{{{palette.name(EQUILIBRIUM)}}}{cell}" if best.all() else cell
