"""The nodes, branches and words of a game tree, down to a depth."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from gdl.model.arrays import Numbers
from gdl.model.game import GameTree
from gdl.report.drawing.diagram import Diagram, Edge, Node, Shape, Words
from gdl.report.drawing.overlay import Overlay
from gdl.report.drawing.sketching import action_edge, kept_branches, mention_rest, players_of, say_what_is_shown
from gdl.report.drawing.words import amount, probability, with_commas
from gdl.report.figures import GREY, INK, colour
from gdl.text import shortened

MOST_FOLLOWED, LAST_FOLLOWED = 10, 3
"""Past the cut, how many moves of a play are shown; and of a longer one, how many at its end."""
_FROM_THE_TOP = "Payoffs, from the top:"
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class _Sketch:
    def __init__(self, game: GameTree, overlay: Overlay) -> None:
        self.game, self.overlay, self.diagram = game, overlay, Diagram(game.title, players=players_of(game))
        self.drawn: dict[int, int] = {}
        """The diagram's node for each of the game's that it has."""
        self.add(0)

    def add(self, node: int) -> int:
        """A node counts as cut until it is given its branches."""
        game, infoset = self.game, self.game.node_infoset[node]
        if infoset == game.END:
            shown = Node(Shape.END, tuple((amount(paid), colour(i)) for i, paid in enumerate(game.payoffs[node])))
        elif infoset == game.CHANCE:
            shown = Node(Shape.CHANCE, (("Chance", GREY),), GREY, cut=True)
        else:
            player = game.infoset_player[infoset]
            words = ((shortened(game.players[player], 24), colour(player)),)
            shown = Node(Shape.DECISION, words, colour(player), cut=True)
        self.drawn[node] = self.diagram.add(shown)
        return self.drawn[node]

    def change(self, node: int, **fields: Any) -> None:
        nodes = self.diagram.nodes
        nodes[self.drawn[node]] = attrs.evolve(nodes[self.drawn[node]], **fields)

    def shares(self, node: int) -> Numbers | None:
        """The probability of each branch, where it is known."""
        game, infoset = self.game, int(self.game.node_infoset[node])
        if infoset == game.CHANCE:
            return game.node_probability[slice(*game.child_start[node : node + 2])]
        return None if infoset == game.END else self.overlay.at(infoset)

    def branch(self, node: int, most: int) -> list[int]:
        """Draw a node's branches, and give the nodes that they lead to."""
        game, tail, shares = self.game, self.drawn[node], self.shares(node)
        children = game.children(node)
        kept = kept_branches(len(children), shares, most)
        for branch in kept:
            child = children[branch]
            name, head = game.labels[game.node_label[child]], self.add(child)
            if game.node_infoset[node] == game.CHANCE:
                words = ((shortened(name, 24), INK), (probability(game.node_probability[child]), GREY))
                edge = Edge(tail, head, words, GREY)
            else:
                share = None if shares is None else shares[branch]
                edge = action_edge(tail, head, name, self.diagram.nodes[tail].colour, share)
            self.diagram.edges.append(edge)
        mention_rest(self.diagram, tail, len(children) - len(kept))
        self.change(node, cut=False)
        return [children[branch] for branch in kept]

    def follow_play(self) -> bool:
        """Go on below the cut, by the likeliest branch of each node. False if that adds nothing."""
        play = [0]
        while self.overlay.subject and (shares := self.shares(play[-1])) is not None:
            play.append(self.game.children(play[-1])[int(np.argmax(shares))])
        beyond = [node for node, child in pairwise(play) if child not in self.drawn]
        if len(beyond) > MOST_FOLLOWED:
            first, beyond, skipped = beyond[0], beyond[-LAST_FOLLOWED:], len(beyond) - LAST_FOLLOWED
            words = ((f"{skipped:,} moves", GREY),)
            self.diagram.edges.append(Edge(self.drawn[first], self.add(beyond[0]), words, GREY, 2, dotted=True))
            self.change(first, cut=False)
        for node in beyond:
            self.branch(node, 2 if len(self.game.children(node)) == 3 else 1)
        return bool(beyond)

    def join_sets(self) -> None:
        sets: dict[int, list[int]] = {}
        for node, drawn in self.drawn.items():
            if (infoset := int(self.game.node_infoset[node])) >= 0:
                sets.setdefault(infoset, []).append(drawn)
        self.diagram.sets = [nodes for nodes in sets.values() if len(nodes) > 1]
        _number_tangled_sets(self.diagram)

    def add_beliefs(self) -> bool:
        """Beside the player's name, where a set has several nodes. False if there are none."""
        if self.overlay.result.beliefs is None:
            return False
        infosets = self.game.node_infoset
        sizes = np.bincount(infosets[infosets >= 0])
        unsure = [node for node in self.drawn if infosets[node] >= 0 and sizes[infosets[node]] > 1]
        for node in unsure:
            [(name, tint)] = self.diagram.nodes[self.drawn[node]].words
            self.change(node, words=((f"{name} {self.overlay.belief(node)}".rstrip(), tint),))
        return bool(unsure)


def sketch_tree(game: GameTree, overlay: Overlay, depth: int, branches: int, size: int) -> Diagram | None:
    sketch = _Sketch(game, overlay)
    diagram, level, forks = sketch.diagram, [0], 0
    for _ in range(depth):
        above, level = level, []
        for node in filter(game.children, above):
            level += sketch.branch(node, branches)
            forks += 1
            if len(diagram.nodes) - forks > size:
                return None
    followed = sketch.follow_play()
    sketch.join_sets()
    if any(node.shape is Shape.END for node in diagram.nodes):
        diagram.captions.append(((_FROM_THE_TOP if len(game.players) > 1 else "Payoffs:", GREY), *diagram.players))
    diagram.captions += overlay.captions()
    if sketch.add_beliefs():
        diagram.captions.append((("In brackets is the mover's belief that play is at that node.", GREY),))
    is_cut = len(sketch.drawn) < game.node_count and any(map(game.children, level))
    exception = ", except along one play" if followed else ""
    cut = f"Cut at depth {depth}{exception}" if is_cut else ""
    say_what_is_shown(diagram, len(sketch.drawn), game.node_count, "node", cut)
    return diagram


def turn_sideways(diagram: Diagram) -> None:
    """Payoffs then stand in a row."""
    diagram.sideways = True
    for number, node in enumerate(diagram.nodes):
        if node.shape is Shape.END:
            diagram.nodes[number] = attrs.evolve(node, words=with_commas(node.words))
    for number, ((lead, tint), *players) in enumerate(diagram.captions):
        if lead == _FROM_THE_TOP:
            diagram.captions[number] = (("Payoffs, in order:", tint), *players)


def _number_tangled_sets(diagram: Diagram) -> None:
    """Where several sets pass one another their lines are hard to follow, so that player's sets get numbers too."""
    owned: dict[Words, list[list[int]]] = {}
    for nodes in diagram.sets:
        owned.setdefault(diagram.nodes[nodes[0]].words, []).append(nodes)
    for ((name, tint),), sets in owned.items():
        threes = zip(sets, sets[1:], sets[2:], strict=False)
        if any(third[0] < min(first[-1], second[-1]) for first, second, third in threes):
            for number, nodes in enumerate(sets, 1):
                words = ((name + str(number).translate(_SUBSCRIPTS), tint),)
                for node in nodes:
                    diagram.nodes[node] = attrs.evolve(diagram.nodes[node], words=words)
