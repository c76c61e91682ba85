"""A state diagram: nodes apart as they are in the graph, arrows bent round them, and words in the gaps."""

from __future__ import annotations

from collections import Counter

import numpy as np

from gdl.model.arrays import Bools, Floats, Ints
from gdl.report.drawing.diagram import Diagram, Edge, Node, Shape
from gdl.report.drawing.scene import (
    DOT_RADIUS,
    Label,
    Mark,
    Scene,
    Stroke,
    bezier,
    box_around,
    contains,
    overlaps,
    size_of,
)

TRIES = 24
_BENDS = (0, 0.18, -0.18, 0.36, -0.36, 0.55, -0.55, 0.8, -0.8)
_SAMPLES = 48


def state_scene(diagram: Diagram) -> Scene:
    """Words keep their size while the rest grows, so some scale has room for them all."""
    places = _places(diagram)
    sizes = np.array([_size(node) for node in diagram.nodes])
    scale = 78 + 0.55 * sizes[:, 0].max()
    while not (scene := _scene(diagram, scale * places, sizes, scale)):
        scale *= 1.15
    return scene


def _size(node: Node) -> tuple[float, float]:
    width, height = size_of(node.words)
    if node.shape is Shape.ACTION:
        return 2 * DOT_RADIUS, 2 * DOT_RADIUS
    if node.shape is Shape.REMARK:
        return width + 4, height + 4
    return max(width + 18, height + 20), height + 20


def _places(diagram: Diagram) -> Floats:
    """Stress majorisation from several seeded starts; the tidiest wins, and is turned to run left to right."""
    count = len(diagram.nodes)
    apart = np.full((count, count), np.inf)
    for edge in diagram.edges:
        shapes = {diagram.nodes[edge.tail].shape, diagram.nodes[edge.head].shape}
        length = 0.9 if Shape.REMARK in shapes and not edge.words else 1 if Shape.ACTION in shapes else 1.5
        apart[edge.tail, edge.head] = apart[edge.head, edge.tail] = length
    links = np.argwhere(np.triu(np.isfinite(apart), 1))
    np.fill_diagonal(apart, 0)
    for between in range(count):
        apart = np.minimum(apart, apart[:, [between]] + apart[between])
    apart[np.isinf(apart)] = apart[np.isfinite(apart)].max() / 2 + 1.5
    weight = np.divide(1, apart**2, out=np.zeros_like(apart), where=apart > 0)
    inverse = np.linalg.pinv(np.diag(weight.sum(1)) - weight)

    tries = np.random.default_rng(0).normal(size=(TRIES if count < 80 else 4, count, 2))
    for _ in range(150):
        pull = weight * apart / _distances(tries)
        tries = inverse @ (pull.sum(2)[..., None] * tries - pull @ tries)
    tries = _unstacked(tries)
    stress = (weight * (_distances(tries) - apart) ** 2).sum((1, 2))
    places = tries[np.argmin(stress + [1.5 * _crossings(each, links) for each in tries])]
    places = places - places.mean(0)
    places = places @ np.linalg.svd(places, full_matrices=False)[2].T
    return np.asarray(places * np.where(places[0] * [1, -1] > 0, -1, 1))


def _distances(tries: Floats) -> Floats:
    points = tries[..., 0] + 1j * tries[..., 1]
    return np.asarray(np.maximum(abs(points[:, :, None] - points[:, None]), 1e-9))


def _unstacked(tries: Floats) -> Floats:
    """Push apart nodes that are too close, as those with the same neighbours are."""
    for _ in range(40):
        distances = _distances(tries)
        push = 0.25 * np.maximum(0.7 - distances, 0) / distances * (1 - np.eye(tries.shape[1]))
        tries = tries + push.sum(2)[..., None] * tries - push @ tries
    return tries


def _crossings(places: Floats, links: Ints) -> int:
    points = places[:, 0] + 1j * places[:, 1]
    start, end = points[links.T]

    def side(others: Floats) -> Floats:
        return np.asarray(((others - start[:, None]) * (end - start).conj()[:, None]).imag)

    straddles = side(start) * side(end) < -1e-9
    return int((straddles & straddles.T).sum() // 2)


def _scene(diagram: Diagram, places: Floats, sizes: Floats, scale: float) -> Scene | None:
    boxes = box_around(places, sizes + 6)
    if overlaps(boxes, boxes).sum() > len(boxes):
        return None
    curves = _curves(diagram, places, sizes, scale)
    on_edges = _edge_labels(diagram.edges, curves, boxes)
    if on_edges is None:
        return None
    marks = [
        Mark(x, y, node, tuple(size), Label(x, y, node.words) if node.words else None)
        for (x, y), node, size in zip(places, diagram.nodes, sizes, strict=True)
    ]
    strokes = [
        Stroke(
            curve,
            edge.colour,
            edge.width,
            "dotted" if edge.dotted else "solid",
            arrow=diagram.nodes[edge.head].shape in (Shape.STATE, Shape.TERMINAL),
            joins=(edge.tail, edge.head),
            label=on_edges.get(number),
        )
        for number, (edge, curve) in enumerate(zip(diagram.edges, curves, strict=True))
    ]
    return Scene(marks, strokes)


def _curves(diagram: Diagram, places: Floats, sizes: Floats, scale: float) -> list[Floats]:
    """Each edge's curve, from rim to rim: the straightest that misses other nodes and keeps off other curves."""
    boxes = box_around(places, sizes + 14)
    pairs = [frozenset((edge.tail, edge.head)) for edge in diagram.edges]
    parallel = Counter(pairs)
    curves: dict[int, Floats] = {}
    laid = np.empty((0, 2))
    for number in sorted(range(len(pairs)), key=lambda number: (len(pairs[number]) == 1, parallel[pairs[number]])):
        edge, count = diagram.edges[number], parallel[pairs[number]]
        start, end = places[edge.tail], places[edge.head]
        options = _loops(start, sizes[edge.tail], scale, count) if edge.tail == edge.head else _arcs(start, end, count)
        others = np.delete(boxes, [edge.tail, edge.head], 0)
        reach = np.concatenate([points for _, points in options])
        near = laid[contains(np.concatenate([reach.min(0) - 9, reach.max(0) + 9])[None], laid)[0]]
        best = np.inf
        for cost, points in options:
            if cost < best:
                points = _trimmed(points, start, sizes[edge.tail], end, sizes[edge.head])
                crowded = contains(box_around(points[4:-4:2], (16, 16)), near).any(1).mean()
                cost += 12 * contains(others, points).any(1).sum() + 14 * crowded
                if cost < best:
                    best, curves[number] = cost, points
        laid = np.concatenate([laid, curves[number]])
    return [curves[number] for number in range(len(pairs))]


def _arcs(start: Floats, end: Floats, parallel: int) -> list[tuple[float, Floats]]:
    """Curves between two nodes, each with its cost. Two that share their ends bow to either side."""
    aside = (end - start)[::-1] * [-1, 1]
    bends = _BENDS if parallel <= 3 else np.linspace(-1, 1, 2 * parallel + 1) * (0.5 + parallel / 10)
    ideal = 0.36 if parallel == 2 else 0
    return [
        (3 * abs(abs(bend) - ideal), bezier([start, (start + end) / 2 + bend * aside, end], 4 * _SAMPLES))
        for bend in bends
    ]


def _loops(centre: Floats, size: Floats, scale: float, parallel: int) -> list[tuple[float, Floats]]:
    """Loops on a node in every direction, upwards being the cheapest."""
    options = []
    opening = min(0.6, 2.4 / parallel)
    for turn in np.linspace(0, 2 * np.pi, max(16, 4 * parallel), endpoint=False):
        angles = np.pi / 2 + turn + np.array([opening, -opening])
        controls = centre + np.stack([np.cos(angles), np.sin(angles)], 1) * (0.8 * size + scale * (0.5 + parallel / 12))
        options.append((0.5 - 0.5 * np.cos(2 * turn), bezier([centre, *controls, centre], 4 * _SAMPLES)))
    return options


def _trimmed(points: Floats, start: Floats, start_size: Floats, end: Floats, end_size: Floats) -> Floats:
    """The part of a curve that is outside its two nodes, in even steps."""
    outside = points[~(_within(points, start, start_size) | _within(points, end, end_size))]
    travelled = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(outside, axis=0).T))])
    steps = np.linspace(0, travelled[-1], _SAMPLES)
    return np.stack([np.interp(steps, travelled, column) for column in outside.T], 1)


def _within(points: Floats, centre: Floats, size: Floats) -> Bools:
    """Whether each point is in a box with round ends."""
    dx, dy = np.abs(points - centre).T
    return np.asarray(np.hypot(np.maximum(dx - (size[0] - size[1]) / 2, 0), dy) < size[1] / 2 - 0.3)


def _edge_labels(edges: list[Edge], curves: list[Floats], taken: Floats) -> dict[int, Label] | None:
    """Words on or beside the middle of each curve, clear of all other words and nodes; None if there is no room."""
    labels, crossed = {}, 0
    worded = [number for number, edge in enumerate(edges) if edge.words]
    for number in sorted(worded, key=lambda number: np.hypot(*np.diff(curves[number], axis=0).T).sum()):
        curve, size = curves[number], np.array(size_of(edges[number].words))
        steps = np.arange(8, _SAMPLES - 10, 2)
        ahead = curve[steps + 1] - curve[steps - 1]
        aside = ahead[:, ::-1] * [-1, 1] / np.hypot(*ahead.T)[:, None]
        aside *= (np.abs(aside) @ size / 2 + 1.5)[:, None]
        centres = np.concatenate([curve[steps] + aside, curve[steps] - aside, curve[steps]])
        boxes = box_around(centres, size + 1)
        others = np.concatenate([np.empty((0, 2)), *curves[:number], *curves[number + 1 :]])
        others = others[contains(np.concatenate([boxes.min(0)[:2] - 9, boxes.max(0)[2:] + 9])[None], others)[0]]
        hits = contains(boxes, others).any(1)
        # Words beside a curve must not seem to belong to another one.
        doubtful = contains(box_around(centres, size + 14), others).any(1)
        on_curve = np.repeat([False, False, True], len(steps))
        cost = np.tile(abs(steps / _SAMPLES - 0.48), 3) * 3 + 6 * hits + np.where(on_curve, 1.5, 3 * doubtful)
        cost += 3 * (contains(box_around(centres, size - 2), curve).any(1) & ~on_curve)
        cost[overlaps(boxes, taken).any(1)] = np.inf
        best = cost.argmin()
        if np.isinf(cost[best]):
            return None
        crossed += int(np.take(hits, best))
        taken = np.concatenate([taken, boxes[[best]]])
        labels[number] = Label(centres[best, 0], centres[best, 1], edges[number].words)
    roomy = np.ptp(taken[:, 0]) > 280 * len(edges) ** 0.5
    return labels if roomy or crossed <= len(edges) // 25 else None
