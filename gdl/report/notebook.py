"""Models and results as HTML, for notebooks."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import Any

from gdl.learning.result import Result, Table
from gdl.model.base import Model
from gdl.report.info import model_blocks
from gdl.report.terminal import cell_text, is_number, result_blocks
from gdl.text import printable

MOST_DRAWN_CHOICES = 200
"""A model with more cannot be drawn whole, so Matplotlib is not imported to try."""


def model_html(model: Model) -> str:
    """What `gdl info` says, and the drawing of a model that can be drawn whole."""
    return blocks_html(model_blocks(model)) + (_drawing(model) if len(model.choice_label) <= MOST_DRAWN_CHOICES else "")


def result_html(result: Result) -> str:
    return blocks_html(result_blocks(result))


def blocks_html(blocks: Iterable[str | Table]) -> str:
    parts = [_table(block) if isinstance(block, Table) else f"<p>{_text(block)}</p>" for block in blocks]
    # Those classes stop MathJax from reading `$` in a name.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _text(cell: Any) -> str:
    return escape(printable(cell_text(cell)))


def _table(table: Table) -> str:
    def row(cells: Iterable[Any], tag: str) -> str:
        sides = [(cell, "right" if is_number(cell) else "left") for cell in cells]
        return "".join(
            ["<tr>", *(f'<{tag} style="text-align:{side}">{_text(c)}</{tag}>' for c, side in sides), "</tr>"]
        )

    caption = f"<caption>{_text(table.title)}</caption>" if table.title else ""
    body = "".join(row(cells, "td") for cells in table.rows)
    return f"<table>{caption}<thead>{row(table.header, 'th')}</thead><tbody>{body}</tbody></table>"


def _drawing(model: Model) -> str:
    from gdl.report.drawing import draw, is_drawn_whole
    from gdl.report.figures import rendered

    if not is_drawn_whole(model):
        return ""
    # As an image, the SVG's styles and ids stay out of the page.
    data = b64encode(rendered(draw(model), "svg")).decode()
    return f'<img alt="A drawing of the model" style="max-width:100%" src="data:image/svg+xml;base64,{data}">'
