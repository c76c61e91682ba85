"""A game tree from the top down, each subtree as close to its neighbour as its words allow.

One that runs sideways is laid out in the same way, with the width and height of its words exchanged, and then turned.
"""

from __future__ import annotations

from itertools import pairwise

import attrs
import numpy as np

from gdl.model.arrays import Floats, Ints
from gdl.report.drawing.diagram import Diagram, Edge, Node, Shape, Words
from gdl.report.drawing.scene import (
    CUT_HEIGHT,
    DOT_RADIUS,
    LINE_HEIGHT,
    Label,
    Mark,
    Scene,
    Stroke,
    bezier,
    box_around,
    contains,
    size_of,
)

GAP = 12
LEAST_SPREAD = 56
"""Between the two branches of one node."""
LEAST_DROP, MOST_DROP = 66, 220
NAME_GAP = 5
"""Between a node and the player's name above it."""
LANE, MOST_LANES = 7, 8
"""The height that a dashed line takes where several pass one another, and how many get it."""


@attrs.frozen
class _Fan:
    """A node's branches. The words of the first and last stand outside them, and the others' on them."""

    edges: list[Edge]
    sideways: bool

    def size(self, branch: int) -> tuple[float, float]:
        """Of a branch's words."""
        width, height = size_of(self.edges[branch].words)
        return (height, width) if self.sideways else (width, height)

    @property
    def along(self) -> float:
        """How far down the branches their words are."""
        return 0.5 if len(self.edges) <= 2 else 0.62

    def side(self, branch: int) -> int:
        return 1 if branch == len(self.edges) - 1 else -1 if branch == 0 else 0

    def words_reach(self, branch: int) -> tuple[float, float]:
        """How far a branch's words reach, to the left and right of their point on it."""
        width, side = self.size(branch)[0], self.side(branch)
        centre = side * (width / 2 + 3)
        return centre - width / 2, centre + width / 2

    def spread(self, branch: int) -> float:
        """The least distance from the previous branch's node to this one's."""
        apart = (self.words_reach(branch - 1)[1] - self.words_reach(branch)[0] + GAP) / self.along
        return max(apart, LEAST_SPREAD / 2 if self.sideways else LEAST_SPREAD)


def tree_scene(diagram: Diagram) -> Scene:
    fans = [_Fan([], diagram.sideways) for _ in diagram.nodes]
    for edge in diagram.edges:
        fans[edge.tail].edges.append(edge)
    offset, side = _offsets(diagram, fans)
    x, level = np.zeros(len(fans)), np.zeros(len(fans), int)
    for edge in diagram.edges:
        x[edge.head], level[edge.head] = x[edge.tail] + offset[edge.head], level[edge.tail] + 1
    drops = np.zeros(level.max() + 1)
    for node, fan in enumerate(fans):
        if fan.edges:
            drops[level[node] + 1] = max(drops[level[node] + 1], _drop(diagram, fan, offset))
    room = LANE * _lanes(diagram, x, level)
    drops[1:] += np.maximum(room[1:], room[:-1])
    places = np.stack([x, -np.cumsum(drops)[level]], 1)

    words = [_node_words(node, each, diagram.sideways) for node, each in zip(diagram.nodes, side, strict=True)]
    node_boxes = np.array(words) + np.tile(places, 2)
    marks = [
        _mark(node, at, box, diagram.sideways) for node, at, box in zip(diagram.nodes, places, node_boxes, strict=True)
    ]
    strokes, boxes = [], list(node_boxes)
    for fan in fans:
        for branch, edge in enumerate(fan.edges):
            ends, label = places[[edge.tail, edge.head]], None
            if edge.words:
                boxes.append(_edge_words(fan, branch, ends))
                label = _label(boxes[-1], edge.words, diagram.sideways)
            style = "dotted" if edge.dotted else "solid"
            strokes.append(Stroke(ends, edge.colour, edge.width, style, joins=(edge.tail, edge.head), label=label))
    strokes += _set_strokes(diagram, places, np.array(boxes))
    return Scene(marks, [attrs.evolve(each, points=_turned(each.points, diagram.sideways)) for each in strokes])


def _turned(points: Floats, sideways: bool) -> Floats:
    """Down becomes right, and the first branch the highest."""
    return -points[..., ::-1] if sideways else points


def _mark(node: Node, place: Floats, words: Floats, sideways: bool) -> Mark:
    x, y = _turned(place, sideways).tolist()
    return Mark(x, y, node, label=_label(words, node.words, sideways, _is_row(node, sideways)))


def _label(box: Floats, words: Words, sideways: bool, in_row: bool = False) -> Label:
    x, y = _turned((box[:2] + box[2:]) / 2, sideways).tolist()
    return Label(x, y, words, in_row=in_row)


def _is_row(node: Node, sideways: bool) -> bool:
    return sideways and node.shape is Shape.END


def _node_size(node: Node, sideways: bool) -> tuple[float, float]:
    """Of its words."""
    width, height = size_of(node.words, _is_row(node, sideways))
    return (height, width) if sideways else (width, height)


def _hangs(node: Node) -> bool:
    """Whether its words go under it."""
    return node.shape in (Shape.END, Shape.REMARK)


def _node_words(node: Node, side: int, sideways: bool) -> Floats:
    """Their box, with the node at the origin."""
    width, height = _node_size(node, sideways)
    if _hangs(node):
        return box_around((0, -DOT_RADIUS - 1 - height / 2), (width, height))
    if sideways and side:
        return box_around((side * (width / 2 + DOT_RADIUS + 1), height / 2), (width, height))
    return box_around((side * (width / 2 + 2), NAME_GAP + height / 2), (width, height))


def _edge_words(fan: _Fan, branch: int, ends: Floats) -> Floats:
    """Their box."""
    x, y = ends[0] + fan.along * (ends[1] - ends[0])
    (run, drop), size = np.abs(ends[1] - ends[0]), fan.size(branch)
    # Beside a slanting line, words rest a corner on it.
    lift = abs(fan.side(branch)) * size[1] / 2 * min(1, (6 if fan.sideways else 3) * run / drop)
    return box_around((x + sum(fan.words_reach(branch)) / 2, y + lift), size)


def _offsets(diagram: Diagram, fans: list[_Fan]) -> tuple[Floats, list[int]]:
    """Each node's x from its parent's, and the side on which its name stands clear of the branch into it.

    A subtree's outline has two rows for each level, the nodes and then their branches' words, and
    gives the least and greatest x in each.
    """
    offset, side = np.zeros(len(fans)), [0] * len(fans)
    outlines: dict[int, Floats] = {}

    def own_outline(number: int) -> Floats:
        node = diagram.nodes[number]
        left, _, right, _ = _node_words(node, side[number], diagram.sideways)
        half = CUT_HEIGHT / 2 if node.cut else DOT_RADIUS
        rows = 1
        if _hangs(node):  # long payoffs reach into the rows below
            rows = 2 + 2 * int(_node_size(node, diagram.sideways)[1] + LINE_HEIGHT + NAME_GAP + GAP) // LEAST_DROP
        return np.tile([min(left, -half), max(right, half)], (rows, 1))

    def spaced(fan: _Fan) -> tuple[Floats, Floats]:
        """The x of each child, and the outline of them all."""
        at, joined = [0.0], np.empty((0, 2))
        for branch, edge in enumerate(fan.edges):
            shape = np.concatenate([own_outline(edge.head), outlines.get(edge.head, np.empty((0, 2)))])
            if branch:
                rows = min(len(shape), len(joined))
                at.append(max((joined[:rows, 1] - shape[:rows, 0]).max() + GAP, at[-1] + fan.spread(branch)))
            joined = _merged(joined, shape + at[-1])
        return np.array(at) - at[-1] / 2, joined - at[-1] / 2

    for number, fan in reversed(list(enumerate(fans))):
        if not fan.edges:
            continue
        heads = [edge.head for edge in fan.edges]
        # Names change the spacing, and so which way the middle branches lean: go on until no more lean left.
        for head in heads:
            side[head] = 1
        side[heads[0]] = -1 if len(heads) > 1 else 1
        at, below = spaced(fan)
        while leaning := [head for head, x in zip(heads, at, strict=True) if x < -1 and side[head] > 0]:
            side[leaning[0]] = -1
            at, below = spaced(fan)
        offset[heads] = at
        reaches = np.array([fan.words_reach(branch) for branch in range(len(heads))]) + fan.along * at[:, None]
        words = [min(reaches.min(), fan.along * at[0]), max(reaches.max(), fan.along * at[-1])]
        outlines[number] = np.concatenate([[words], below])
    return offset, side


def _merged(first: Floats, second: Floats) -> Floats:
    short, long = sorted((first, second), key=len)
    merged = long.copy()
    merged[: len(short), 0] = np.minimum(short[:, 0], long[: len(short), 0])
    merged[: len(short), 1] = np.maximum(short[:, 1], long[: len(short), 1])
    return merged


def _drop(diagram: Diagram, fan: _Fan, offset: Floats) -> float:
    """The height that a node's branches need, so that their words clear the names below and the other branches."""
    runs = offset[[edge.head for edge in fan.edges]]
    height = max(fan.size(branch)[1] for branch in range(len(runs)))
    heads = [diagram.nodes[edge.head] for edge in fan.edges]
    name_room = NAME_GAP + max(LINE_HEIGHT if _hangs(head) else _node_size(head, fan.sideways)[1] for head in heads)
    least = max(LEAST_DROP, (height / 2 + name_room + 2) / (1 - fan.along), (height + 6) / fan.along)
    wanted = 30 + 0.16 * runs[-1]
    for branch in range(1, len(runs) - 1):
        for other in (runs[branch - 1], runs[branch + 1]):
            room = fan.along * abs(other - runs[branch]) - fan.words_reach(branch)[1]
            wanted = max(wanted, height / 2 * abs(other) / room)
        outer, head = runs[branch + (1 if runs[branch] > 0 else -1)], heads[branch]
        if not _hangs(head):  # its name stands under the next branch outwards
            room = abs(outer - runs[branch]) - _node_size(head, fan.sideways)[0]
            wanted = max(wanted, name_room * abs(outer) / max(room, 1))
    return float(max(least, min(wanted, 2 * MOST_DROP if fan.sideways else MOST_DROP)))


def _lanes(diagram: Diagram, x: Floats, level: Ints) -> Ints:
    """For each level, the most information sets that pass one point of it, if that is several."""
    lanes = np.zeros(level.max() + 1, int)
    for at in {level[nodes[0]] for nodes in diagram.sets}:
        left, right = np.array([(x[nodes].min(), x[nodes].max()) for nodes in diagram.sets if level[nodes[0]] == at]).T
        lanes[at] = ((left <= left[:, None]) & (left[:, None] <= right)).sum(1).max()
    return np.where(lanes > 1, np.minimum(lanes, MOST_LANES), 0)


def _set_strokes(diagram: Diagram, places: Floats, words: Floats) -> list[Stroke]:
    """A dashed line through each information set, bowed just enough to miss words, other nodes and other sets."""
    dots = box_around(places, np.full(2, 2 * DOT_RADIUS + 6))
    links = [link for nodes in diagram.sets for link in pairwise(sorted(nodes, key=lambda node: tuple(places[node])))]
    taken: list[tuple[float, float, float, float]] = []
    strokes = []
    for first, second in sorted(links, key=lambda link: places[link[1], 0] - places[link[0], 0]):
        start, end = places[first], places[second]
        length = float(np.hypot(*(end - start)))
        ahead = (end - start) / length
        aside, lead = np.array([-ahead[1], ahead[0]]), min(length / 3, 45) * ahead
        near = [
            boxes[(boxes[:, 2] > start[0] - 60) & (boxes[:, 0] < end[0] + 60) & (abs(boxes[:, 1] - start[1]) < reach)]
            for boxes in (words, np.delete(dots, [first, second], 0))
            for reach in [abs(end[1] - start[1]) + 120]
        ]
        rivals = [bow for left, right, y, bow in taken if y == start[1] and left < end[0] and start[0] < right]
        options = []
        for bow in (0, *(sign * height for height in range(12, 96, LANE + 1) for sign in (-1, 1))):
            controls = [start, start + lead + bow * aside, (start + end) / 2 + bow * aside, end - lead + bow * aside]
            points = bezier([*controls, end], int(np.clip(length / 6, 24, 200)))
            cost = 25 * contains(near[0], points).any(1).sum() + 100 * contains(near[1], points).any(1).sum()
            # A straight line between levels would be taken for a branch.
            cost += abs(bow) / 2 + 100 * rivals.count(bow) + 200 * (start[1] != end[1] and abs(bow) < 24)
            options.append((cost, bow, points))
            if not cost:
                break
        _, bow, points = min(options, key=lambda option: option[0])
        taken.append((start[0], end[0], start[1], bow))
        strokes.append(Stroke(points, diagram.nodes[first].colour, 1.2, "dashed", joins=(first, second)))
    return strokes
