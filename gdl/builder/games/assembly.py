"""The `GameTree` of a program."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np

from gdl.builder import problems
from gdl.builder.columns.kinds import Array
from gdl.builder.games.edges import Edges
from gdl.builder.games.estimate import refuse_if_vast
from gdl.builder.games.information import Observer, Sets
from gdl.builder.games.set_names import SetNames, is_one_word
from gdl.builder.games.unfolding import Tree, unfold
from gdl.builder.games.walk import NO_LABEL, GameWalk
from gdl.builder.graph.explorer import Explorer
from gdl.builder.limits import RAISE_LIMIT, Fault
from gdl.builder.mdps.names import names_of
from gdl.builder.patterns import Sites
from gdl.builder.policies import named_policies
from gdl.builder.program import Program
from gdl.builder.rules import Rule
from gdl.builder.values import too_large
from gdl.diagnostics import GdlError, Note, Span
from gdl.model import properties
from gdl.model.arrays import Ints, items_of, row_of_each, starts_of
from gdl.model.game import GameTree
from gdl.syntax import nodes
from gdl.text import listed


@attrs.frozen(eq=False)
class NodePlaces:
    """Where each node was written."""

    spans: Sequence[Span | None]
    which: Ints

    def __call__(self, node: int) -> Span | None:
        return self.spans[int(self.which[node])]


def build_game(program: Program) -> GameTree:
    start = program.one(nodes.Start)
    assert start
    root, walk = Rule("start", start.span, start.step), GameWalk(program)
    walk.start(root)
    walk.when_large = partial(refuse_if_vast, program, root)
    try:
        Explorer(walk, walk.calls).explore()
        assembly = _Assembly(program, walk)
        game = assembly.game()
    except GdlError as error:
        if error.diagnostics[0].code != problems.TOO_LARGE.code or not _could_have_states(program):
            raise
        fix = f"write `state` in place of `node`, so that each position is stored once; or else {RAISE_LIMIT}"
        raise GdlError(attrs.evolve(error.diagnostics[0], fix=fix)) from None
    except (Fault, OverflowError):
        raise too_large().at(start.span) from None
    if program.one(nodes.Policy):
        game = attrs.evolve(game, policies=named_policies(program, assembly.sites(game)))
    expected = [name.name for expect in program.all(nodes.Expect) for name in expect.properties]
    if walk.knowledge and "imperfect_recall" not in expected and (found := properties.perfect_recall.witness(game)):
        fix = "add what is forgotten to `knows`, or write `expect imperfect_recall` if it is meant"
        message = f"the game has imperfect recall: {found.text}"
        program.warn(problems.FORGETTING.at(found.span or game.span, message, fix, found.notes))
    return game


def _could_have_states(program: Program) -> bool:
    """Whether the game has nodes, and everyone sees all that has happened."""
    conceals = (
        isinstance(node, nodes.Show)
        or getattr(node, "seen_by", None) is not None
        or getattr(node, "knows", None) is not None
        for node in nodes.walk(program.file)
    )
    return bool(program.rules) and not any(conceals)


class _Assembly:
    def __init__(self, program: Program, walk: GameWalk) -> None:
        self.program, self.walk = program, walk
        self.edges = edges = Edges(walk)
        self.target, self.label = edges.target, edges.label
        self.mover, self.knows, self.place = (
            each.take(self.target) for each in (edges.mover, edges.knows, edges.place)
        )
        first, count = edges.starts.take(self.target), np.diff(edges.starts).astype(np.int32).take(self.target)
        edge = unfold(first, count)
        self.tree = Tree(edge, count.take(edge))
        self.observer = Observer(*edges.sights())

    def sets(self) -> Sets:
        return self.observer.sets(self.tree, self.mover.take(self.tree.edge), self.knows.take(self.tree.edge))

    def game(self) -> GameTree:
        sets = self.sets()
        if (children := self.matching_order(sets)) is not None:
            self.tree = self.tree.reordered(children)
            sets = self.sets()
        tree, is_labelled = self.tree, self.label != NO_LABEL
        label = np.full(len(self.label), NO_LABEL, np.int32)
        labels, label[is_labelled] = self.program.labels.compact(self.label[is_labelled])
        node_label = label.take(tree.edge)
        return GameTree(
            points=self.names(sets),
            labels=labels,
            choice_start=starts_of(tree.child_count[sets.first_node]),
            choice_label=node_label[items_of(tree.child_start, sets.first_node)],
            players=self.program.players.names,
            infoset_player=self.mover[tree.edge[sets.first_node]],
            child_start=tree.child_start,
            node_infoset=sets.of_node,
            node_label=node_label,
            node_probability=self.edges.probabilities().take(tree.edge),
            payoffs=self.payoffs(),
            span=self.program.file.span,
            places=NodePlaces(self.walk.spans, self.place.take(tree.edge)),
        )

    def sites(self, game: GameTree) -> Sites:
        """Each information set, once for each call in which a decision of it is written."""
        decisions, sets = np.flatnonzero(game.node_infoset >= 0), len(game.points)
        call = self.edges.calls()[self.target[self.tree.edge[decisions]]]
        _, first = np.unique(call * np.int64(sets) + game.node_infoset[decisions], return_index=True)
        node, calls = decisions[first], names_of(self.walk.calls)

        def note(site: int) -> Note:
            return Note(game.describe_play(node[site]), game.place(node[site]))

        start = starts_of(np.bincount(call[first], minlength=len(calls)))
        return Sites(game, calls, start, game.node_infoset[node], note)

    def names(self, sets: Sets) -> SetNames:
        edge, labels = self.tree.edge[sets.first_node], self.program.labels
        texts, players = labels.texts(range(len(labels.plain))), self.program.players.names
        plain = self.observer.sees_just_the_play and not self.walk.knowledge and all(map(is_one_word, texts))
        return SetNames(
            players,
            texts,
            list(self.observer.events),
            list(self.walk.knowledge),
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
        own_label, their_label = (self.label.take(tree.edge.take(each)) for each in (own, theirs))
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
            span, play = self.walk.spans[self.place[tree.edge[each]]], []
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
        tree, edges = self.tree, self.edges
        paid = np.take(edges.paid, tree.edge, axis=0)
        if not edges.pays_midway:
            return paid
        totals = tree.sums(paid)
        totals[tree.child_count > 0] = 0
        return edges.as_stored(totals)
