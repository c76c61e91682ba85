"""A drawing without colour. Players differ in the shape of their dots, and in a state diagram in their arrows."""

from __future__ import annotations

import attrs

from gdl.report.drawing.diagram import Diagram, Shape, Words
from gdl.report.drawing.matrix import EQUILIBRIUM
from gdl.report.drawing.scene import Label, Mark, Scene, Stroke
from gdl.report.drawing.words import with_commas
from gdl.report.figures import COLOURS, INK

_SIDES = dict(zip(COLOURS, (0, 4, 3, 5, 6), strict=False))
_LINES = dict(zip(COLOURS, ("solid", "dashed", "dash dot", "dotted"), strict=False))


def grey_of(colour: str) -> str:
    return INK if colour in COLOURS else "#dddddd" if colour == EQUILIBRIUM else colour


def patterned(scene: Scene, diagram: Diagram) -> tuple[Scene, Diagram]:
    """With all that stands in for colour."""
    marks = [
        attrs.evolve(mark, sides=_SIDES.get(mark.node.colour, 0)) if mark.node.shape is Shape.DECISION else mark
        for mark in scene.marks
    ]
    strokes, players = scene.strokes, diagram.players
    if not diagram.is_tree and any(stroke.colour in COLOURS[1:] for stroke in strokes):
        strokes = [attrs.evolve(stroke, style=_LINES.get(stroke.colour, stroke.style)) for stroke in strokes]
        players = tuple((f"{name} ({_LINES.get(colour, 'solid')})", colour) for name, colour in players)
    captions = [
        (line[0], *with_commas(players)) if players and line[1:] == diagram.players else line
        for line in diagram.captions
    ]
    return attrs.evolve(scene, marks=marks, strokes=strokes), attrs.evolve(diagram, captions=captions)


def greyed(scene: Scene, diagram: Diagram) -> tuple[Scene, Diagram]:
    shades = [(box, grey_of(colour)) for box, colour in scene.shades]
    scene = Scene([*map(_mark, scene.marks)], [*map(_stroke, scene.strokes)], [*map(_label, scene.labels)], shades)
    return scene, attrs.evolve(diagram, captions=[*map(_words, diagram.captions)])


def _mark(mark: Mark) -> Mark:
    node = attrs.evolve(mark.node, colour=grey_of(mark.node.colour))
    return attrs.evolve(mark, node=node, label=mark.label and _label(mark.label))


def _stroke(stroke: Stroke) -> Stroke:
    return attrs.evolve(stroke, colour=grey_of(stroke.colour), label=stroke.label and _label(stroke.label))


def _label(label: Label) -> Label:
    return attrs.evolve(label, words=_words(label.words))


def _words(words: Words) -> Words:
    return tuple((text, grey_of(colour)) for text, colour in words)
