"""A diagram in Graphviz's DOT language."""

import re
from collections.abc import Iterator
from html import escape
from itertools import pairwise

from gdl.report.drawing.diagram import Diagram, Shape, Words
from gdl.report.drawing.grey import grey_of
from gdl.report.figures import INK
from gdl.text import shortened

_COLOUR = re.compile('color="(#[0-9a-f]{6})"')
_SHAPES = {
    Shape.DECISION: "shape=ellipse",
    Shape.CHANCE: "shape=diamond",
    Shape.END: "shape=plaintext",
    Shape.STATE: "shape=ellipse",
    Shape.TERMINAL: "shape=ellipse, peripheries=2",
    Shape.ACTION: "shape=point, width=0.1",
    Shape.REMARK: "shape=plaintext",
}


def dot_text(diagram: Diagram, grey: bool) -> str:
    text = "\n".join(["digraph {", *(f"  {line};" for line in _statements(diagram)), "}", ""])
    return _COLOUR.sub(lambda found: f'color="{grey_of(found[1])}"', text) if grey else text


def _statements(diagram: Diagram) -> Iterator[str]:
    title = [((shortened(diagram.title, 80), INK),)] if diagram.title else []
    caption = "<br/>".join(_coloured(line, " ") for line in title + diagram.captions)
    order = "rankdir=LR" if diagram.sideways else "ordering=out"
    yield f'graph [{order}, fontname="sans-serif", label={f"<{caption}>" if caption else _label(())}]'
    yield 'node [fontname="sans-serif", width=0.3, height=0.3, margin=0.04]'
    yield f'edge [fontname="sans-serif", fontsize=11{", arrowhead=none" * diagram.is_tree}]'
    for number, node in enumerate(diagram.nodes):
        style = ", style=dashed" if node.cut else ""
        yield f'n{number} [{_SHAPES[node.shape]}, color="{node.colour}", label={_label(node.words)}{style}]'
    for edge in diagram.edges:
        style = f'color="{edge.colour}", penwidth={edge.width:.2g}' + (", style=dotted" if edge.dotted else "")
        yield f"n{edge.tail} -> n{edge.head} [label={_label(edge.words)}, {style}]"
    for nodes in diagram.sets:
        for first, second in pairwise(nodes):
            yield f'n{first} -> n{second} [style=dashed, constraint=false, color="{diagram.nodes[first].colour}"]'


def _label(words: Words) -> str:
    return f"<{_coloured(words, '<br/>')}>" if words else '""'


def _coloured(words: Words, between: str) -> str:
    # Graphviz reads `\N` and the like even here, and takes no empty element.
    texts = [(escape(text).replace("\\", "\\\\") or " ", colour) for text, colour in words]
    return between.join(f'<font color="{colour}">{text}</font>' for text, colour in texts)
