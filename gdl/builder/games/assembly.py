"""The `GameTree` of a program."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from gdl.builder import problems
from gdl.builder.columns import Array
from gdl.builder.games.graph import Edge, Graph
from gdl.builder.games.information import Observer, Sets
from gdl.builder.games.sampling import refuse_if_vast
from gdl.builder.games.set_names import SetNames, is_one_word
from gdl.builder.games.unfolding import Tree, unfold
from gdl.builder.places import SpanTable
from gdl.builder.program import Program
from gdl.builder.steps import Rule
from gdl.builder.values import EXACT_IN_FLOATS, SMALLEST_FLOAT, too_large
from gdl.diagnostics import GdlError, Note
from gdl.model import properties
from gdl.model.arrays import Ints, items_of, row_of_each, starts_of
from gdl.model.game import GameTree
from gdl.syntax import nodes
from gdl.text import listed

LONGEST_DENOMINATOR = 4096


def build_game(program: Program) -> GameTree:
    start = program.one(nodes.Start)
    assert start
    root = Rule("start", start.span, run=program.steps.step(start.step, 0))
    graph = Graph(program, root)
    graph.when_large = partial(refuse_if_vast, program, root)
    graph.explore()
    game = _Assembly(program, graph).game()
    expected = [name.name for expect in program.all(nodes.Expect) for name in expect.properties]
    if graph.knowledge and "imperfect_recall" not in expected and (found := properties.perfect_recall.witness(game)):
        fix = "add what is forgotten to `knows`, or write `expect imperfect_recall` if it is meant"
        message = f"the game has imperfect recall: {found.text}"
        program.warn(problems.FORGETTING.at(found.span or game.span, message, fix, found.notes))
    return game


class _Assembly:
    def __init__(self, program: Program, graph: Graph) -> None:
        self.program, self.graph = program, graph
        self.target = np.array([edge.target for edge in graph.edges], np.int32)
        self.label = np.array([edge.label for edge in graph.edges], np.int32)
        *numbers, self.spans = zip(*graph.vertices, strict=True)
        self.mover, first, self.count, self.knows = np.array(numbers, np.int32)[:, self.target]
        edge = unfold(first, self.count)
        self.tree = Tree(edge, self.count[edge])
        self.observer = Observer(graph.edges)

    def sets(self) -> Sets:
        return self.observer.sets(self.tree, self.mover[self.tree.edge], self.knows[self.tree.edge])

    def game(self) -> GameTree:
        sets = self.sets()
        if (children := self.matching_order(sets)) is not None:
            self.tree = self.tree.reordered(children)
            sets = self.sets()
        tree, exact = self.tree, self.program.exact
        labels, label = self.program.labels.compact(self.label[1:])
        node_label = np.append(np.int32(-1), label)[tree.edge]
        odds = [edge.probability for edge in self.graph.edges]
        stored = (
            np.array(list(map(Fraction, odds)), object) if exact else np.maximum(np.array(odds, float), SMALLEST_FLOAT)
        )
        return GameTree(
            points=self.names(sets),
            labels=labels,
            choice_start=starts_of(tree.child_count[sets.first_node]),
            choice_label=node_label[items_of(tree.child_start, sets.first_node)],
            players=tuple(self.program.players),
            infoset_player=self.mover[tree.edge[sets.first_node]],
            child_start=tree.child_start,
            node_infoset=sets.of_node,
            node_label=node_label,
            node_probability=stored[tree.edge],
            payoffs=self.payoffs(),
            span=self.program.file.span,
            places=SpanTable(self.spans, self.target[tree.edge]),
        )

    def names(self, sets: Sets) -> SetNames:
        edge, labels = self.tree.edge[sets.first_node], self.program.labels
        texts, players = labels.texts(range(len(labels.plain))), tuple(self.program.players)
        plain = self.observer.sees_just_the_play and not self.graph.knowledge and all(map(is_one_word, texts))
        return SetNames(
            players,
            texts,
            list(self.observer.events),
            list(self.graph.knowledge),
            sets.histories,
            self.mover[edge],
            sets.history,
            self.knows[edge],
            never_clash=plain and not any(" after" in player for player in players),
        )

    def matching_order(self, sets: Sets) -> Ints | None:
        """The order of children that matches each decision's labels to its set's; None if they already match."""
        tree = self.tree
        nodes = np.flatnonzero(sets.of_node >= 0)
        if len(nodes) == len(sets.first_node):
            return None
        models = sets.first_node[sets.of_node[nodes]]
        differs = self.target[tree.edge[nodes]] != self.target[tree.edge[models]]
        nodes, models = nodes[differs], models[differs]
        if (uneven := tree.child_count[nodes] != tree.child_count[models]).any():
            raise self.mismatch(sets, nodes[uneven][0])
        own, theirs = items_of(tree.child_start, nodes), items_of(tree.child_start, models)
        own_label, their_label = self.label[tree.edge[own]], self.label[tree.edge[theirs]]
        if np.array_equal(own_label, their_label):
            return None
        row = row_of_each(starts_of(tree.child_count[nodes]))
        own_order, their_order = np.lexsort((own_label, row)), np.lexsort((their_label, row))
        if (wrong := own_label[own_order] != their_label[their_order]).any():
            raise self.mismatch(sets, nodes[row[wrong][0]])
        children = np.arange(len(tree.edge), dtype=np.int32)
        children[own[their_order]] = own[own_order]
        return children

    def mismatch(self, sets: Sets, node: int) -> GdlError:
        tree, text, number = self.tree, self.program.labels.quoted, sets.of_node[node]
        notes, offers = [], []
        for each in (sets.first_node[number], node):
            offers.append([text[k] for k in self.label[tree.edge[tree.child_start[each] : tree.child_start[each + 1]]]])
            span, play = self.spans[self.target[tree.edge[each]]], []
            while each:
                play.append(text[self.label[tree.edge[each]]])
                each = tree.parent[each]
            where = f"after {listed(play[::-1], 12)}" if play else "at the start"
            notes.append(Note(f"{where}, the actions are {listed(offers[-1], 12)}", span))
        odd = listed(f"`{label}`" for label in sorted(set(offers[0]) ^ set(offers[1])))
        message = f"two decisions are both `{self.names(sets)[int(number)]}`, but only one of them offers {odd}"
        fix = "offer the same actions in both, or let the player see what tells them apart"
        return problems.DIFFERENT_ACTIONS.error(notes[1].span, message, fix, notes)

    def payoffs(self) -> Array:
        """Add up exactly what is paid along each play, and round it once."""
        tree, edges, exact = self.tree, self.graph.edges, self.program.exact
        nothing = (0,) * len(self.program.players)
        paid = np.array([edge.paid or nothing for edge in edges], object)
        try:
            if not _pays_midway(edges, self.count):
                return np.take(paid * Fraction(1) if exact else paid.astype(float) + 0.0, tree.edge, axis=0)
            tops, bottom = _over_one_denominator(paid, len(tree.edge))
            totals = tree.sums(tops[tree.edge])
            totals[tree.child_count > 0] = 0
            if exact:
                return np.asarray(totals.astype(object) * Fraction(1, bottom))
            return np.asarray(totals / bottom + 0.0, float)
        except OverflowError:
            largest = int(np.abs(paid).max(axis=1).argmax())
            raise too_large().at(self.spans[self.target[largest]]) from None


def _pays_midway(edges: Sequence[Edge], following: Ints) -> bool:
    return any(edges[edge].paid for edge in np.flatnonzero(following).tolist())


def _over_one_denominator(paid: Array, node_count: int) -> tuple[Array, int]:
    """Numerators that add faster than fractions do: int64 where no play's total can pass what a float holds."""
    amounts: list[Any] = paid.ravel().tolist()
    bottom = 1
    for denominator in {amount.denominator for amount in amounts}:
        bottom = math.lcm(bottom, denominator)
        if bottom.bit_length() > LONGEST_DENOMINATOR:
            return paid, 1
    tops = [amount.numerator * (bottom // amount.denominator) for amount in amounts]
    small = max(bottom, max(map(abs, tops)) * min(len(paid), node_count)) < EXACT_IN_FLOATS
    return np.array(tops, np.int64 if small else object).reshape(paid.shape), bottom
