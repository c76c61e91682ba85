"""A game as a payoff matrix, with best responses underlined and pure equilibria shaded."""

from __future__ import annotations

import math
from collections.abc import Iterator

import attrs
import numpy as np

from gdl import analysis
from gdl.diagnostics import usage_error
from gdl.io.writing import is_simultaneous
from gdl.model.arrays import Bools, Floats, Numbers
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.report.drawing.diagram import Diagram, Words
from gdl.report.drawing.outline import TOO_LARGE
from gdl.report.drawing.overlay import Overlay
from gdl.report.drawing.scene import LINE_HEIGHT, Label, Scene, Stroke, box_around, size_of, text_width
from gdl.report.drawing.sketching import players_of
from gdl.report.drawing.words import amount, found_probability
from gdl.report.figures import FAINT, GREY, INK, colour
from gdl.report.precision import NEVER_PLAYED
from gdl.text import counted, shortened

MOST_STRATEGIES = 32
MOST_BY_DEFAULT = 16
MOST_MATRICES = 8
SCALE = 1.4
"""Of the letters, beside a tree's."""
CELL_HEIGHT, PADDING = 42, 12
EQUILIBRIUM = "#fff0b3"


def suits_matrix(model: Model) -> bool:
    """Whether it is one simultaneous move of two players, and small."""
    if not (isinstance(model, GameTree) and len(model.players) == len(model.points) == 2):
        return False
    return is_simultaneous(model) and max(analysis.strategy_counts(model)) <= MOST_BY_DEFAULT


@attrs.frozen(eq=False)
class Matrix:
    """What a matrix shows. Its arrays have an axis for each player's strategy."""

    headings: list[list[Words]]
    """For each player, the words of each strategy."""
    texts: Numbers
    """On a last axis, each player's payoff."""
    best: Bools
    """On a last axis, whether each player's strategy is a best response."""
    played: Bools

    def layers(self, players: Words) -> Iterator[tuple[Words, Matrix]]:
        """A third player chooses among matrices. Each comes with the words over it."""
        if len(players) == 2:
            yield (), self
        for layer, heading in enumerate(self.headings[2] if len(players) == 3 else ()):
            chosen = f"{players[2][0]}: {', '.join(text for text, _ in heading)}"
            arrays = (array[:, :, layer] for array in (self.texts, self.best, self.played))
            yield ((chosen, colour(2)),), Matrix(self.headings, *arrays)


def sketch_matrix(model: Model, overlay: Overlay) -> tuple[Matrix, Diagram]:
    form = analysis.normal_form(_checked(model))
    payoffs, errors = (array.reshape(*form.counts, -1) for array in (form.payoffs, form.errors))
    best = np.stack([_best(payoffs[..., i], errors[..., i], i) for i in range(len(form.counts))], -1)
    shares = [overlay.jointly(sets.tolist()) for sets in form.sets]
    headings = [_headings(form.names(player), colour(player), own) for player, own in enumerate(shares)]
    texts = np.stack([_texts(payoffs[..., player]) for player in range(len(form.counts))], -1)

    count = int(best.all(-1).sum())
    shaded = f"Shaded: {counted(count, 'pure equilibrium', 'pure equilibria')}." if count else "No pure equilibrium."
    captions: list[Words] = [((f"A best response is underlined. {shaded}", GREY),)]
    captions += overlay.captions("Frames and probabilities show")
    diagram = Diagram(model.title, captions=captions, players=players_of(model))
    return Matrix(headings, texts, best, _played(shares, form.counts)), diagram


def matrix_scene(matrix: Matrix, players: Words) -> Scene:
    """A third player's matrices stand one under another."""
    grid, scene = _Grid.of(matrix.texts, matrix.headings), Scene([], [])
    for chosen, layer in matrix.layers(players):
        if chosen:
            scene.labels.append(Label(grid.middle, grid.top + grid.headroom, chosen, SCALE))
        grid.draw(scene, [(player,) for player in players], layer)
        grid = attrs.evolve(grid, top=grid.top - CELL_HEIGHT * (len(layer.texts) + 1) - grid.headroom)
    return scene


def _checked(model: Model) -> GameTree:
    if not isinstance(model, GameTree) or len(model.players) not in (2, 3):
        what = f"a game of {counted(len(model.players), 'player')}" if isinstance(model, GameTree) else model.noun
        raise usage_error(f"{what} cannot be drawn as a matrix", "a matrix needs a game tree of two or three players")
    limits = MOST_STRATEGIES, MOST_STRATEGIES, MOST_MATRICES
    for player, count, limit in zip(model.players, analysis.strategy_counts(model), limits, strict=False):
        if count > limit:
            message = f"{player} has more than {limit} strategies, too many for a picture of the matrix"
            raise TOO_LARGE.error(None, message, "draw it as a tree, or make the game smaller")
    return model


def _best(payoffs: Numbers, errors: Numbers, player: int) -> Bools:
    """Payoffs that differ by no more than their rounding errors tie."""
    return np.asarray(payoffs + errors >= (payoffs - errors).max(player, keepdims=True), bool)


def _texts(payoffs: Numbers) -> Numbers:
    """With enough digits that different payoffs look different."""
    numbers = payoffs.astype(float).ravel().tolist()
    distinct = len({amount(number, 12) for number in numbers})
    digits = next(digits for digits in range(4, 13) if len({amount(each, digits) for each in numbers}) >= distinct)
    return np.array([amount(number, digits) for number in numbers], object).reshape(payoffs.shape)


def _headings(names: list[str], tint: str, shares: Numbers | None) -> list[Words]:
    texts = [shortened(name, 30) for name in names]
    if shares is None:
        return [((text, tint),) for text in texts]
    tints = [tint if share > NEVER_PLAYED else FAINT for share in shares]
    below = [(f"p = {found_probability(share)}", own) for share, own in zip(shares, tints, strict=True)]
    return [((text, tint), line) for text, line in zip(texts, below, strict=True)]


def _played(shares: list[Numbers | None], counts: tuple[int, ...]) -> Bools:
    """The cells that a policy can lead to, if there is one. A player whom it leaves out may do anything."""
    played = np.full((), any(own is not None for own in shares))
    for own, count in zip(shares, counts, strict=True):
        possible = np.ones(count, bool) if own is None else own.astype(float) > NEVER_PLAYED
        played = np.logical_and.outer(played, possible)
    return played


@attrs.frozen
class _Grid:
    """Where one matrix stands. Its left edge is at 0."""

    cell_width: float
    columns: int
    heading_width: float
    heading_height: float
    top: float = 0

    @classmethod
    def of(cls, texts: Numbers, headings: list[list[Words]]) -> _Grid:
        cells = [text_width(",  ".join(cell)) for cell in texts.reshape(-1, texts.shape[-1])]
        beside, over = (SCALE * np.max([size_of(words) for words in own], 0) for own in headings[:2])
        width = max(SCALE * max(cells) + 2 * PADDING, over[0] + PADDING, 1.6 * CELL_HEIGHT)
        return cls(math.ceil(width), len(headings[1]), beside[0], over[1])

    @property
    def middle(self) -> float:
        return self.cell_width * self.columns / 2

    @property
    def headroom(self) -> float:
        return self.heading_height + 2 * SCALE * LINE_HEIGHT + PADDING

    def draw(self, scene: Scene, names: list[Words], matrix: Matrix) -> None:
        headings, texts, best, played = matrix.headings, matrix.texts, matrix.best, matrix.played
        xs = self.cell_width * (np.arange(self.columns) + 0.5)
        ys = self.top - CELL_HEIGHT * (np.arange(len(texts)) + 0.5)
        left, over = -self.heading_width - PADDING, self.top + self.heading_height + 4
        scene.labels.append(Label(left - PADDING - SCALE * size_of(names[0])[0] / 2, ys.mean(), names[0], SCALE))
        scene.labels.append(Label(self.middle, over + SCALE * LINE_HEIGHT / 2 + 4, names[1], SCALE))
        for y, words in zip(ys, headings[0], strict=True):
            scene.labels.append(Label(left + self.heading_width / 2 + 4, y, words, SCALE))
        for x, words in zip(xs, headings[1], strict=True):
            scene.labels.append(Label(x, over - self.heading_height / 2, words, SCALE))
        for row, column in np.ndindex(played.shape):
            box = box_around((xs[column], ys[row]), (self.cell_width, CELL_HEIGHT))
            scene.strokes.append(Stroke(_rim(box), GREY, 0.8))
            if best[row, column].all():
                scene.shades.append((box, EQUILIBRIUM))
            if played[row, column]:
                scene.strokes.append(Stroke(_rim(box + 3 * np.array([1, 1, -1, -1])), INK, 1.6))
            _write_cell(scene, xs.item(column), ys.item(row), texts[row, column], best[row, column])


def _rim(box: Floats) -> Floats:
    left, bottom, right, top = box
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)])


def _write_cell(scene: Scene, x: float, y: float, texts: Numbers, best: Bools) -> None:
    widths, gap = [SCALE * text_width(text) for text in texts], SCALE * 8
    left = x - (sum(widths) + gap * (len(texts) - 1)) / 2
    for player, (text, width) in enumerate(zip(texts, widths, strict=True)):
        if player:
            scene.labels.append(Label(left - 0.7 * gap, y, ((",", GREY),), SCALE, backed=False))
        scene.labels.append(Label(left + width / 2, y, ((text, colour(player)),), SCALE, backed=False))
        if best[player]:
            scene.strokes.append(Stroke(np.array([(left, y - 9), (left + width, y - 9)]), colour(player), 1.6))
        left += width + gap
