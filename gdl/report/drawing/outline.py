"""Choosing what to draw of a model, and the words on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Problem
from gdl.learning.result import Result
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.model.mdp import Mdp
from gdl.report.drawing.diagram import Diagram, Edge, Node, Shape, Words
from gdl.report.figures import FAINT, GREY, INK, STOPPED_EARLY, colour, shortened
from gdl.report.groups import percent
from gdl.report.precision import NEVER_PLAYED, ROUNDING, Precision
from gdl.text import counted, show_number

TOO_LARGE = Problem("P002", "too-large-to-draw", "The depth asked for holds more than one picture can.")

GAIN, LOSS = colour(2), colour(1)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@attrs.frozen(kw_only=True)
class Style:
    """How a model is sketched, and how much of it one picture holds."""

    sketch: Callable[..., Diagram | None]
    unit: str
    """What the sizes count."""
    whole: int
    """A model of up to this size is drawn whole."""
    part: int
    """Else it is cut at the greatest depth that stays within this."""
    most: int
    """The limit when a depth is asked for."""
    branches: int
    """How many branches of one node are shown in a cut model."""
    depth: int


def outline(model: Model, result: Result | None, depth: int | None) -> Diagram:
    """The diagram of a model down to `depth`, or to the depth that suits it."""
    style = STYLES[model.drawn_as]
    sketch = partial(style.sketch, model, _Policy(result, Precision.of(result or Result())))
    # A sketch gives up, with None, as soon as it outgrows its size.
    if depth is not None:
        chosen = sketch(depth, style.most, style.most)
        chosen = chosen or sketch(depth, style.branches, style.most)
        if not chosen:
            message = f"down to depth {depth} the drawing has more than {style.most:,} {style.unit}"
            raise TOO_LARGE.error(None, message, "give a smaller depth, or none")
        return chosen
    chosen = sketch(2 * style.depth, style.whole, style.whole)
    if chosen and chosen.whole:
        return chosen
    chosen = sketch(1, style.branches, style.most)
    for deeper in range(2, style.depth + 1):
        if not (larger := sketch(deeper, style.branches, style.part)):
            break
        chosen = larger
    assert chosen
    return chosen


def _tree(game: GameTree, policy: _Policy, depth: int, branches: int, size: int) -> Diagram | None:
    diagram = Diagram(game.title)
    sets: dict[int, list[int]] = {}
    diagram.add(_tree_node(game, 0, cut=False))
    level, tips, shown, cut = [(0, 0)], 1, 1, False
    for moves in range(1, depth + 2):
        above, level = level, []
        for node, drawn in above:
            infoset, children = int(game.node_infoset[node]), game.children(node)
            if infoset >= 0:
                sets.setdefault(infoset, []).append(drawn)
            cut |= diagram.nodes[drawn].cut
            if moves > depth or not children:
                continue
            chance = infoset == game.CHANCE
            shares = game.node_probability[children.start : children.stop] if chance else policy.at(infoset)
            kept = _kept(len(children), shares, branches)
            tips += len(kept) - (len(kept) == len(children))
            if tips > size:
                return None
            for branch in kept:
                child = children[branch]
                name, head = game.labels[game.node_label[child]], diagram.add(_tree_node(game, child, moves == depth))
                if chance:
                    words = ((shortened(name, 24), INK), (_probability(game.node_probability[child]), GREY))
                    diagram.edges.append(Edge(drawn, head, words, GREY))
                else:
                    share = None if shares is None else shares[branch]
                    diagram.edges.append(_action_edge(drawn, head, name, diagram.nodes[drawn].colour, share))
                level.append((child, head))
            shown += len(kept)
            _mention_rest(diagram, drawn, len(children) - len(kept))
    diagram.sets = [nodes for nodes in sets.values() if len(nodes) > 1]
    _number_tangled_sets(diagram)
    if any(node.shape is Shape.END for node in diagram.nodes):
        players = [(shortened(player, 24), colour(number)) for number, player in enumerate(game.players)]
        diagram.captions.append((("Payoffs, from the top:" if len(players) > 1 else "Payoffs:", GREY), *players))
    diagram.captions += policy.captions("")
    _own_up(diagram, shown, game.node_count, "node", depth if cut else None)
    return diagram


def _number_tangled_sets(diagram: Diagram) -> None:
    """Where several sets pass one another their lines are hard to follow, so that player's sets get numbers too."""
    owned: dict[Words, list[list[int]]] = {}
    for nodes in diagram.sets:
        owned.setdefault(diagram.nodes[nodes[0]].words, []).append(nodes)
    for ((name, tint),), sets in owned.items():
        if any(
            third[0] < min(first[-1], second[-1])
            for first, second, third in zip(sets, sets[1:], sets[2:], strict=False)
        ):
            for number, nodes in enumerate(sets, 1):
                words = ((name + str(number).translate(_SUBSCRIPTS), tint),)
                for node in nodes:
                    diagram.nodes[node] = attrs.evolve(diagram.nodes[node], words=words)


def _tree_node(game: GameTree, node: int, cut: bool) -> Node:
    infoset = game.node_infoset[node]
    if infoset == game.END:
        return Node(Shape.END, tuple((_amount(paid), colour(player)) for player, paid in enumerate(game.payoffs[node])))
    if infoset == game.CHANCE:
        return Node(Shape.CHANCE, (("Chance", GREY),), GREY, cut)
    player = game.infoset_player[infoset]
    return Node(Shape.DECISION, ((shortened(game.players[player], 24), colour(player)),), colour(player), cut)


def _states(mdp: Mdp, policy: _Policy, depth: int, branches: int, size: int) -> Diagram | None:
    diagram = Diagram(mdp.title, sideways=True)
    drawn: dict[int, int] = {}
    waiting: list[int] = []

    def node_of(state: int) -> int:
        if state not in drawn:
            words: Words = ((shortened(mdp.states[state], 28), INK), *policy.value(state))
            drawn[state] = diagram.add(Node(Shape.TERMINAL if mdp.is_terminal[state] else Shape.STATE, words))
            waiting.append(state)
        return drawn[state]

    def lottery(tail: int, states: Any, shares: Any, rewards: Any, like: Edge) -> None:
        kept = _kept(len(states), shares, branches)
        for each in kept:
            words: Words = ((_probability(shares[each]), INK),) if len(states) > 1 else ()
            words += _reward(rewards[each]) if rewards is not None else ()
            diagram.edges.append(attrs.evolve(like, tail=tail, head=node_of(int(states[each])), words=words))
        _mention_rest(diagram, tail, len(states) - len(kept))

    def add_actions(state: int) -> None:
        choices, shares = mdp.choices(state), policy.at(state)
        kept = _kept(len(choices), shares, branches)
        for branch in kept:
            states, chances, rewards = mdp.lottery(choices[branch])
            share = None if shares is None else shares[branch]
            alike = (abs(rewards - rewards[0]) <= ROUNDING * abs(rewards[0])).all()
            head = node_of(int(states[0])) if len(states) == 1 else diagram.add(Node(Shape.ACTION, colour=colour(0)))
            edge = _action_edge(drawn[state], head, mdp.action_name(choices[branch]), colour(0), share)
            diagram.edges.append(attrs.evolve(edge, words=edge.words + (_reward(rewards[0]) if alike else ())))
            if len(states) > 1:
                like = Edge(0, 0, colour=FAINT if edge.colour == FAINT else GREY)
                lottery(head, states, chances, None if alike else rewards, like)
            if len(diagram.edges) > 2 * size:
                return
        _mention_rest(diagram, drawn[state], len(choices) - len(kept))

    start = diagram.add(Node(Shape.REMARK, (("start", GREY),)))
    lottery(start, mdp.start_state, mdp.start_probability, None, Edge(0, 0, colour=GREY))
    for _ in range(depth):
        if not waiting and len(mdp.states) <= size:  # a table may list states that the start never leads to
            for state in range(len(mdp.states)):
                node_of(state)
        level, waiting[:] = waiting[:], []
        for state in level:
            add_actions(state)
            if sum(diagram.nodes[edge.head].shape is not Shape.ACTION for edge in diagram.edges) > size:
                return None
    cut = [drawn[state] for state in waiting if not mdp.is_terminal[state]]
    for node in cut:
        diagram.nodes[node] = attrs.evolve(diagram.nodes[node], cut=True)
    facts, reward = str(mdp.objective).capitalize(), "mean reward" if mdp.shared_lotteries else "reward"
    dots = " A dot is an action left to chance." if any(node.shape is Shape.ACTION for node in diagram.nodes) else ""
    diagram.captions += [((f"{facts}. r is the {reward}, where it is not 0.{dots}", GREY),)]
    diagram.captions += policy.captions(" V is a state's value.")
    _own_up(diagram, len(drawn), len(mdp.states), "state", depth if cut else None)
    return diagram


STYLES = {
    "tree": Style(sketch=_tree, unit="tips", whole=72, part=40, most=1500, branches=12, depth=20),
    "states": Style(sketch=_states, unit="arrows", whole=64, part=30, most=300, branches=4, depth=12),
}


@attrs.frozen
class _Policy:
    """What a result, if there is one, adds to a drawing."""

    result: Result | None
    precision: Precision

    def at(self, point: int) -> Any:
        policy = self.result and self.result.policy
        if not policy or not policy.has(point):
            return None
        return policy.array[slice(*policy.model.choice_start[point : point + 2])]

    def value(self, state: int) -> Words:
        values = self.result and self.result.values
        if not values or not values.has(state):
            return ()
        value = values.at(state)
        text = self.precision.value_at(values, state, _digits(value))
        if isinstance(value, Fraction) and len(text) > 12:
            text = _rounded(value)
        return ((f"V = {_typeset(text)}", colour(0)),)

    def captions(self, about_values: str) -> list[Words]:
        if not self.result:
            return []
        runs, episodes = self.result.runs or 1, self.result.episodes
        learnt = f" after {counted(episodes, 'episode')}" if episodes else ""
        mean = f", {'typical' if self.result.groups else 'the mean'} of {runs:,} runs" if runs > 1 else ""
        text = f"Thick lines show the policy of {shortened(self.result.learner)}{learnt}{mean}."
        caption = ((text + (about_values if self.result.values else ""), GREY),)
        return [caption, ((STOPPED_EARLY, LOSS),)] if self.result.interrupted else [caption]


def _action_edge(tail: int, head: int, name: str, tint: str, share: Any) -> Edge:
    name = shortened(name, 24)
    if share is None:
        return Edge(tail, head, ((name, tint),), tint)
    if share <= NEVER_PLAYED:
        return Edge(tail, head, ((name, GREY),), FAINT, 0.9)
    words = ((name, tint),) if share >= 1 - NEVER_PLAYED else ((name, tint), (percent(share), tint))
    return Edge(tail, head, words, tint, 0.6 + 2.6 * float(share))


def _kept(count: int, shares: Any, most: int) -> Sequence[int]:
    """Which of a node's branches to show: all if they fit, else the likeliest, or the first."""
    if count <= most + 1:
        return range(count)
    return range(most) if shares is None else sorted(np.argsort(-shares.astype(float), kind="stable")[:most].tolist())


def _mention_rest(diagram: Diagram, tail: int, count: int) -> None:
    if count:
        head = diagram.add(Node(Shape.REMARK, ((f"{count:,} more", GREY),)))
        diagram.edges.append(Edge(tail, head, colour=GREY, dotted=True))
        diagram.whole = False


def _own_up(diagram: Diagram, shown: int, count: int, noun: str, cut_at: int | None) -> None:
    diagram.whole &= shown == count and cut_at is None
    if not diagram.whole:
        how = "Some branches are left out" if cut_at is None else f"Cut at depth {cut_at}"
        diagram.captions.append(((f"{how}: {shown:,} of {counted(count, noun)} shown.", INK),))


def _reward(reward: Any) -> Words:
    return ((f"r = {_amount(reward)}", GAIN if reward > 0 else LOSS),) if reward else ()


def _as_fraction(number: float, largest_denominator: int) -> Fraction | None:
    fraction = Fraction(number).limit_denominator(largest_denominator)
    return fraction if float(fraction) == number else None


def _probability(number: Any) -> str:
    """Tenths and hundredths as decimals, other simple probabilities as fractions."""
    fraction = _as_fraction(float(number), 1000)
    if fraction and not (fraction.denominator % 5 == 0 and 1000 % fraction.denominator == 0):
        return str(fraction)
    return show_number(float(number), 3 if number < 0.99 else 9)


def _amount(number: Any) -> str:
    """Short decimals as they are, thirds and the like as fractions, anything else rounded."""
    number, text = float(number), _rounded(number)
    if np.isfinite(number) and float(text) != number and (fraction := _as_fraction(number, 30)):
        text = min(str(fraction), text, key=len)
    return _typeset(text)


def _rounded(number: Any) -> str:
    return show_number(float(number), _digits(number))


def _digits(number: Any) -> int:
    return 4 if abs(number) < 1000 else 7


def _typeset(text: str) -> str:
    return text.replace("inf", "∞").replace("-", "−")
