"""What a drawing shows, before anything has a place."""

from __future__ import annotations

from enum import Enum, auto

import attrs

from gdl.report.figures import INK

Words = tuple[tuple[str, str], ...]
"""Lines of text, each with its colour."""


class Shape(Enum):
    DECISION = auto()
    CHANCE = auto()
    END = auto()
    STATE = auto()
    TERMINAL = auto()
    ACTION = auto()
    REMARK = auto()
    """Words alone: the start, or how many branches were left out."""


@attrs.frozen
class Node:
    shape: Shape
    words: Words = ()
    colour: str = INK
    cut: bool = False
    """Whether the model goes on from here and the drawing does not."""


@attrs.frozen
class Edge:
    tail: int
    head: int
    words: Words = ()
    colour: str = INK
    width: float = 1.1
    dotted: bool = False


@attrs.define
class Diagram:
    """Nodes come before the nodes first reached from them, and a node's edges are in order."""

    title: str
    is_tree: bool = True
    """Else it is a state diagram, with arrows."""
    sideways: bool = False
    """Whether it runs from left to right, and not down."""
    nodes: list[Node] = attrs.Factory(list)
    edges: list[Edge] = attrs.Factory(list)
    sets: list[list[int]] = attrs.Factory(list)
    """The nodes of each information set that has several."""
    captions: list[Words] = attrs.Factory(list)
    """Each is one line, whose parts stand side by side."""
    whole: bool = True
    players: Words = ()
    """Their names and colours, if the drawing shows any."""

    def add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1
