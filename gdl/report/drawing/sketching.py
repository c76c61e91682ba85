"""What the sketches of trees and of states share: branches, and saying what is left out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gdl.model.base import Model
from gdl.report.drawing.diagram import Diagram, Edge, Node, Shape, Words
from gdl.report.figures import FAINT, GREY, INK, colour
from gdl.report.groups import percent
from gdl.report.precision import NEVER_PLAYED
from gdl.text import counted, shortened


def action_edge(tail: int, head: int, name: str, tint: str, share: Any) -> Edge:
    """`share` is the action's probability, or None if there is no policy."""
    name = shortened(name, 24)
    if share is None:
        return Edge(tail, head, ((name, tint),), tint)
    if share <= NEVER_PLAYED:
        return Edge(tail, head, ((name, GREY),), FAINT, 0.9)
    words = ((name, tint),) if share >= 1 - NEVER_PLAYED else ((name, tint), (percent(share), tint))
    return Edge(tail, head, words, tint, 0.6 + 2.6 * float(share))


def players_of(model: Model) -> Words:
    return tuple((shortened(player, 24), colour(number)) for number, player in enumerate(model.players))


def kept_branches(count: int, shares: Any, most: int) -> Sequence[int]:
    """Which of a node's branches to show: all if they fit, else the likeliest, or the first."""
    if count <= most + 1:
        return range(count)
    return range(most) if shares is None else sorted(np.argsort(-shares.astype(float), kind="stable")[:most].tolist())


def mention_rest(diagram: Diagram, tail: int, count: int) -> None:
    if count:
        head = diagram.add(Node(Shape.REMARK, ((f"{count:,} more", GREY),)))
        diagram.edges.append(Edge(tail, head, colour=GREY, dotted=True))
        diagram.whole = False


def say_what_is_shown(diagram: Diagram, shown: int, count: int, noun: str, cut: str) -> None:
    """`cut` says where the model was cut, if it was."""
    diagram.whole &= shown == count and not cut
    if not diagram.whole:
        how = cut or "Some branches are left out"
        diagram.captions.append(((f"{how}: {shown:,} of {counted(count, noun)} shown.", INK),))
