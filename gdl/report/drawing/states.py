"""The states, arrows and words of an MDP or a stochastic game, out to some steps from the start."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from gdl.model.markov import MarkovModel
from gdl.report.drawing.diagram import Diagram, Edge, Node, Shape, Words
from gdl.report.drawing.overlay import Overlay
from gdl.report.drawing.sketching import action_edge, kept_branches, mention_rest, players_of, say_what_is_shown
from gdl.report.drawing.words import amount, in_brackets, probability
from gdl.report.figures import FAINT, GREY, INK, colour
from gdl.report.precision import ROUNDING
from gdl.report.terminal import heading
from gdl.text import shortened

GAIN, LOSS = colour(2), colour(1)


class _Sketch:
    def __init__(self, model: MarkovModel, overlay: Overlay, branches: int) -> None:
        self.model, self.overlay, self.branches = model, overlay, branches
        self.diagram = Diagram(model.title, is_tree=False, sideways=True)
        self.drawn: dict[int, int] = {}
        """The diagram's node for each state that it has."""
        self.waiting: list[int] = []
        """Those whose actions are not drawn yet."""

    def node_of(self, state: int) -> int:
        if state not in self.drawn:
            words: Words = ((shortened(self.model.states[state], 28), INK), *self.overlay.value(state))
            shape = Shape.TERMINAL if self.model.is_terminal[state] else Shape.STATE
            self.drawn[state] = self.diagram.add(Node(shape, words))
            self.waiting.append(state)
        return self.drawn[state]

    def add_lottery(self, tail: int, states: Any, shares: Any, rewards: Any, tint: str) -> None:
        kept = kept_branches(len(states), shares, self.branches)
        for each in kept:
            words: Words = ((probability(shares[each]), INK),) if len(states) > 1 else ()
            words += self.reward(rewards[each]) if rewards is not None else ()
            self.diagram.edges.append(Edge(tail, self.node_of(int(states[each])), words, tint))
        mention_rest(self.diagram, tail, len(states) - len(kept))

    def add_actions(self, state: int, most_edges: int) -> None:
        model, diagram = self.model, self.diagram
        points = range(*np.searchsorted(model.point_state, np.array([state, state + 1], model.point_state.dtype)))
        rows, shares, tint = model.rows(state), self.overlay.jointly(points), self.tint(points)
        kept = kept_branches(len(rows), shares, self.branches)
        for branch in kept:
            states, chances, rewards = model.lottery(rows[branch])
            share = None if shares is None else shares[branch]
            alike = (abs(rewards - rewards[0]) <= ROUNDING * abs(rewards[0])).all()
            head = self.node_of(int(states[0])) if len(states) == 1 else diagram.add(Node(Shape.ACTION, colour=tint))
            edge = action_edge(self.drawn[state], head, model.row_name(rows[branch]), tint, share)
            words = (edge.words if points else ()) + (self.reward(rewards[0]) if alike else ())
            diagram.edges.append(attrs.evolve(edge, words=words))
            if len(states) > 1:
                outcome_tint = FAINT if edge.colour == FAINT else GREY
                self.add_lottery(head, states, chances, None if alike else rewards, outcome_tint)
            if len(diagram.edges) > most_edges:
                return
        mention_rest(diagram, self.drawn[state], len(rows) - len(kept))

    def tint(self, points: range) -> str:
        """A move has its player's colour, and one that is nobody's alone has none."""
        players = self.model.point_player
        return INK if len(points) != 1 else colour(0 if players is None else players[points[0]])

    def reward(self, reward: Any) -> Words:
        objective, amounts = self.model.objective, np.atleast_1d(reward)
        if not amounts.any():
            return ()
        text = in_brackets([amount(each) for each in objective.shown(amounts)])
        tint = GREY if len(amounts) > 1 else GAIN if amounts[0] > 0 else LOSS
        return ((f"{objective.amount_noun[0]} = {text}", tint),)

    def add_captions(self) -> None:
        model, captions, result = self.model, self.diagram.captions, self.overlay.result
        noun = model.objective.amount_noun
        text = f"{str(model.objective).capitalize()}. {noun[0]} is the {'mean ' * bool(model.shared_lotteries)}{noun}"
        has_dots = any(node.shape is Shape.ACTION for node in self.diagram.nodes)
        captions.append(((f"{text}, where it is not 0.{' A dot is an action left to chance.' * has_dots}", GREY),))
        if model.players:
            self.diagram.players = players_of(model)
            captions.append((("Players, in order:", GREY), *self.diagram.players))
        captions += self.overlay.captions(more=f" V is a state's {heading(result, 'value')}." if result.values else "")


def sketch_states(model: MarkovModel, overlay: Overlay, depth: int, branches: int, size: int) -> Diagram | None:
    sketch = _Sketch(model, overlay, branches)
    diagram = sketch.diagram
    start = diagram.add(Node(Shape.REMARK, (("start", GREY),)))
    sketch.add_lottery(start, model.start_state, model.start_probability, None, GREY)
    for _ in range(depth):
        if not sketch.waiting and len(model.states) <= size:  # a table may list states that the start never leads to
            for state in range(len(model.states)):
                sketch.node_of(state)
        level, sketch.waiting = sketch.waiting, []
        for state in level:
            sketch.add_actions(state, 2 * size)
            if sum(diagram.nodes[edge.head].shape is not Shape.ACTION for edge in diagram.edges) > size:
                return None
    cut = [sketch.drawn[state] for state in sketch.waiting if not model.is_terminal[state]]
    for node in cut:
        diagram.nodes[node] = attrs.evolve(diagram.nodes[node], cut=True)
    sketch.add_captions()
    say_what_is_shown(diagram, len(sketch.drawn), len(model.states), "state", f"Cut at depth {depth}" if cut else "")
    return diagram
