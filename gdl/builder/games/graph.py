"""A game as a graph in which each distinct call appears once. It gives the tree's size before the tree is made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import compress, product
from typing import NamedTuple

from gdl.builder import problems
from gdl.builder.limits import CALLS_SHOWN, Fault, add_notes
from gdl.builder.operations import plus
from gdl.builder.program import Program
from gdl.builder.steps import Move, Option, Rule, Way
from gdl.builder.values import Env, Value, as_fraction, brief_call, check_exact, describe, in_call, spell, weight
from gdl.diagnostics import GdlError, Note, Span, suggest
from gdl.model.game import GameTree
from gdl.text import counted, listed

MANY_EDGES = 200_000
EVERYONE = -1
SHOWN = -3
"""The mover of what `show` tells."""
Event = tuple[tuple[int, int], ...]
"""Movers and their labels: one pair, or several in a `together`."""
Sights = tuple[tuple[int, Event], ...]
"""Events in order, each with a bit for every player who sees it."""


class Vertex(NamedTuple):
    mover: int
    first_edge: int
    edge_count: int
    knows: int
    """A position in `Graph.knowledge`, or -1."""
    span: Span


class Edge(Way):
    """A branch, with all that is paid and shown on the way to the next move or end."""

    __slots__ = ("graph", "label", "paid", "parent", "probability", "sights", "target")
    target: int
    """A position in `Graph.vertices`."""

    def __init__(self, graph: Graph, parent: Edge | None, label: int, sights: Sights) -> None:
        self.graph, self.parent, self.label, self.sights = graph, parent, label, sights
        self.probability: int | Fraction = 1
        self.paid: Env | None = None

    def add(self, paid: Env) -> None:
        self.paid = paid if self.paid is None else tuple(map(plus, self.paid, paid))

    def pay(self, amounts: Env, players: Env | None, span: Span) -> Edge:
        count = len(self.graph.players)
        if players is not None:
            by_player = [0] * count
            for player, amount in zip(self.graph.distinct_players(players), amounts, strict=True):
                by_player[player] = amount
            amounts = tuple(by_player)
        elif len(amounts) == 1 and isinstance(amounts[0], tuple):
            amounts = amounts[0]
        if len(amounts) != count:
            message = f"this pays {counted(len(amounts), 'amount')}, but the game has {counted(count, 'player')}"
            raise Fault(problems.PAYOFF_COUNT, message, "give one amount for each player, or name them: `(A: 1)`")
        if not {int}.issuperset(map(type, amounts)):
            amounts = tuple(map(as_fraction, amounts))
        if count > 8:
            self.graph.meter.hold(count, span)
        self.add(amounts)
        return self

    def show(self, label: int, audience: Env | None) -> Edge:
        self.sights += self.graph.sight(self.graph.audience(audience), SHOWN, label)
        return self

    def end(self, span: Span) -> None:
        graph = self.graph
        graph.size += 1
        self.target = graph.ends.setdefault(id(span), len(graph.vertices))
        if self.target == len(graph.vertices):
            graph.vertices.append(Vertex(GameTree.END, 0, 0, -1, span))

    def goto(self, rule: Rule, arguments: Env, span: Span) -> None:
        self.graph.called.append((self, rule, arguments, span))

    def move(self, move: Move, env: Env) -> None:
        graph = self.graph
        movers = graph.distinct_players(move.players(env))
        audience = graph.audience(move.seen_by(env)) if move.seen_by else EVERYONE
        options = move.options(env)
        if len(movers) > 1:
            edges = self.together(move, movers, audience, options)
        else:
            labels = [
                branch.labels[0](inner) if branch.labels else graph.labels.code(str(position))
                for position, (branch, inner, _) in enumerate(options, 1)
            ]
            move.check_distinct(labels, options, graph.labels.quoted.__getitem__)
            if move.is_lottery:
                odds = move.odds(options)
                options, labels = list(compress(options, odds)), list(compress(labels, odds))
                edges = self.branch(GameTree.CHANCE, labels, audience, -1, move.node.span)
                for edge, probability in zip(edges, filter(None, odds), strict=True):
                    edge.probability = probability
            else:
                knows = graph.knowing(move.knows(env)) if move.knows else -1
                edges = self.branch(movers[0], labels, audience | 1 << movers[0], knows, move.node.span)
        for edge, (branch, inner, _) in graph.followed(edges, options):
            graph.current = edge
            branch.step(inner, edge)

    def branch(self, mover: int, labels: Sequence[int], audience: int, knows: int, span: Span) -> list[Edge]:
        """Lead this edge to a new vertex, and return that vertex's edges."""
        graph = self.graph
        graph.size += 1
        self.target = len(graph.vertices)
        graph.vertices.append(Vertex(mover, len(graph.edges), len(labels), knows, span))
        edges = [Edge(graph, self, label, graph.sight(audience, mover, label)) for label in labels]
        graph.edges += edges
        return edges

    def together(self, move: Move, movers: list[int], audience: int, options: list[Option]) -> list[Edge]:
        """A decision for each mover in turn. Returns the last edge of each option."""
        text = self.graph.labels.plain
        cells = [tuple([label(env) for label in branch.labels]) for branch, env, _ in options]
        move.check_distinct(cells, options, lambda cell: ", ".join(text[label] for label in cell))
        actions = [list(dict.fromkeys(column)) for column in zip(*cells, strict=True)]
        written = set(cells)
        if missing := next((cell for cell in product(*actions) if cell not in written), None):
            cell = ", ".join(text[label] for label in missing)
            message = f"this `together` has no branch for `{cell}`"
            raise Fault(problems.MISSING_COMBINATION, message, f"add `{cell} -> …`, or mend a misspelt label")
        layer: dict[tuple[int, ...], Edge] = {(): self}
        for mover, labels in zip(movers, actions, strict=True):
            layer = {
                (*cell, edge.label): edge
                for cell, before in layer.items()
                for edge in before.branch(mover, labels, 0, -1, move.node.span)
            }
        for labels_of, edge in layer.items():
            moves = tuple(sorted(zip(movers, labels_of, strict=True)))
            edge.sights = ((audience, moves), *((1 << each[0] & ~audience, (each,)) for each in moves))
        return [layer[cell] for cell in cells]


class Call(Edge):
    """The edge into a call's first move or end. Each edge that makes the call takes over what it holds."""

    __slots__ = ("arguments", "rule", "size", "span", "waiting")

    def __init__(self, graph: Graph, rule: Rule, arguments: Env, span: Span) -> None:
        super().__init__(graph, None, -1, ())
        self.rule, self.arguments, self.span = rule, arguments, span
        self.size = -graph.size
        self.waiting: list[tuple[Edge, Rule, Env, Span]] | None = []
        """The calls that it makes and that are not yet linked, last first. None once it is finished."""


class Graph:
    def __init__(self, program: Program, start: Rule) -> None:
        self.meter, self.labels = program.meter, program.labels
        self.players = {name: number for number, name in enumerate(program.players)}
        self.vertices: list[Vertex] = []
        self.ends: dict[int, int] = {}
        self.knowledge: dict[Env, int] = {}
        self.called: list[tuple[Edge, Rule, Env, Span]] = []
        self.size = 0
        """The nodes of the tree that are accounted for so far."""
        self._sights: dict[tuple[int, int, int], Sights] = {}
        self.root = Call(self, start, (), start.span or program.file.span)
        self.edges: list[Edge] = [self.root]
        self.current: Edge = self.root
        self.when_large: Callable[[], None] | None = None
        """Called once, if the graph grows large."""

    def explore(self) -> None:
        stack = [self.root]
        try:
            self._explore(stack)
        except GdlError as error:
            add_notes(error, *self._trail(stack))
            raise

    def followed(self, edges: list[Edge], options: list[Option]) -> Iterable[tuple[Edge, Option]]:
        """The branches of a move that are evaluated further."""
        if len(self.edges) > MANY_EDGES and self.when_large:
            check, self.when_large = self.when_large, None
            check()
        return zip(edges, options, strict=True)

    def _explore(self, stack: list[Call]) -> None:
        meter = self.meter
        calls: dict[tuple[Rule, Env], Call] = {}
        self._evaluate(stack[0])
        while stack:
            caller = stack[-1]
            if not caller.waiting:
                caller.waiting, caller.size = None, caller.size + self.size
                stack.pop()
                if stack:
                    self._link(stack[-1], caller)
                continue
            self.current, rule, arguments, span = caller.waiting[-1]
            call = calls.get((rule, arguments))
            if call is None:
                if len(stack) > meter.max_depth:
                    raise meter.too_deep(span)
                meter.hold(sum(map(weight, arguments)), span)
                stack.append(call := Call(self, rule, arguments, span))
                calls[rule, arguments] = call
                self._evaluate(call)
            elif call.waiting is None:
                self.size += call.size
                self._link(caller, call)
            else:
                message = f"`{brief_call(rule.name, arguments)}` leads back to itself, so the game would never end"
                raise problems.ENDLESS_CALL.error(
                    span, message, "count the rounds in an argument, and stop at the last"
                )
            if self.size > meter.max_size:
                raise meter.too_large(span, "nodes")
        if self.size > meter.max_size:
            raise meter.too_large(self.vertices[0].span, "nodes")

    def _evaluate(self, call: Call) -> None:
        self.meter.renew()
        self.meter.spend(10, call.span)
        self.current, self.called = call, []
        call.rule.run(call.arguments, call)
        self.called.reverse()
        call.waiting = self.called

    def _link(self, caller: Call, call: Call) -> None:
        assert caller.waiting
        edge, _, _, span = caller.waiting.pop()
        edge.target = call.target
        if call.sights:
            self.meter.hold(len(call.sights), span)
            edge.sights += call.sights
        if call.paid:
            try:
                edge.add(call.paid)
            except Fault as fault:
                raise fault.at(span) from None

    def _trail(self, stack: list[Call]) -> list[Note]:
        """The last calls, and the play that led to the edge being evaluated."""
        notes = [in_call(call.rule.name, call.arguments, call.span) for call in stack[1:][: -CALLS_SHOWN - 1 : -1]]
        play = []
        for last in [self.current, *(call.waiting[-1][0] for call in stack[-2::-1] if call.waiting)]:
            edge = last
            while edge.parent:
                play.append(self.labels.plain[edge.label])
                edge = edge.parent
        return [*notes, Note(f"after {listed(play[::-1], 12)}")] if play else notes

    def player(self, value: Value) -> int:
        number = self.players.get(spell(value) if type(value) in (int, Fraction) else value)
        if number is None:
            fix = suggest(value if type(value) is str else "", self.players)
            raise Fault(problems.NOT_A_PLAYER, f"{describe(value)} is not a player", fix)
        return number

    def distinct_players(self, values: Env) -> list[int]:
        numbers = list(map(self.player, values))
        if len(numbers) > 1 and len(set(numbers)) < len(numbers):
            twice = next(value for k, value in enumerate(values) if numbers[k] in numbers[:k])
            raise Fault(problems.REPEATED_PLAYER, f"`{spell(twice)}` is named twice", "name each player once")
        return numbers

    def audience(self, values: Env | None) -> int:
        """A bit for each of those players. A list stands for all the players in it."""
        if values is None:
            return EVERYONE
        named = [each for value in values for each in (value if isinstance(value, tuple) else (value,))]
        players = set(map(self.player, named))
        return EVERYONE if len(players) == len(self.players) else sum(1 << player for player in players)

    def sight(self, audience: int, mover: int, label: int) -> Sights:
        sights = self._sights.get((audience, mover, label))
        if sights is None:
            sights = self._sights[audience, mover, label] = ((audience, ((mover, label),)),)
        return sights

    def knowing(self, values: Env) -> int:
        check_exact(values, "a `knows` value")
        return self.knowledge.setdefault(values, len(self.knowledge))
