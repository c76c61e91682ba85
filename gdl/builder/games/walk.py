"""What the steps of a game record: a vertex for each move and end, and a choice with one branch for each label."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gdl.builder import problems
from gdl.builder.blocks import bound
from gdl.builder.columns.kinds import Array, integers, take, take_env, take_one
from gdl.builder.columns.rows import by_distinct, codes_of, mask_of
from gdl.builder.games.sights import SHOWN, UNSEEN, Sights
from gdl.builder.graph.calls import Calls
from gdl.builder.graph.records import Records
from gdl.builder.graph.walk import Front, GraphWalk, Phase, Task
from gdl.builder.limits import CALLS_SHOWN, add_notes
from gdl.builder.moves import Move
from gdl.builder.program import Program
from gdl.builder.rules import Rule
from gdl.builder.values import Env, Value, Values, brief_call, check_exact, in_call
from gdl.diagnostics import GdlError, Note, Span
from gdl.model.game import GameTree
from gdl.syntax import nodes
from gdl.text import counted

PASSING = -4
"""The mover of a call that pays, shows, calls or ends before any move. It is no node of the tree."""
NO_LABEL = -1
ABOVE_ROOT = ~0
MANY_BRANCHES = 200_000
MOVES_SHOWN = 12


class GameWalk(GraphWalk):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.moves = Records("vertex", "mover", "audience", "knows", "place")
        self.records.append(self.moves)
        self.inner_count = 1
        self.spans: list[Span | None] = [program.file.span]
        self.ends: dict[int, tuple[int, int]] = {}
        """The vertex and place of each step that ends."""
        self.knowledge: dict[Values, int] = {}
        self.sights = Sights()
        self.when_large: Callable[[], None] | None = None

    def start(self, rule: Rule) -> None:
        front = Front(0, ABOVE_ROOT, Phase.CALLED)
        self._pass_through(front)
        self.call(self.calls, rule, (), front)

    def end(self, step: nodes.End | nodes.Pay, env: Env, front: Front) -> None:
        found = self.ends.get(id(step))
        if found is None:
            found = self.ends[id(step)] = self._new_vertices(0), self._place(step)
        self._pass_through(front)
        self.arrive(front, found[0])

    def goto(self, step: nodes.Goto, env: Env, front: Front) -> None:
        rule, arguments = self.program.rule(step.target), self.program.values(step.target.arguments, env)
        if rule.only_ends:
            self.inline(rule, arguments, step.span, front)
            return
        self._pass_through(front)
        going_on = self._end_early(rule, arguments, front) if front.size else None
        if going_on is None:
            self.call(self.calls, rule, arguments, front)
        elif len(going_on):
            self.call(self.calls, rule, take(arguments, going_on), front.take(going_on))

    def _end_early(self, rule: Rule, arguments: Values, front: Front) -> Array | None:
        """Most rules first ask whether the game is over. Rows where it is need no vertex, and are about half of all.

        Returns the other rows, or None for all.
        """
        step, lets = rule.step, []
        while isinstance(step, nodes.LetStep):
            lets.append(step)
            step = step.step
        if not isinstance(step, nodes.If) or not any(map(self._only_ends, (step.then, step.otherwise))):
            return None
        env, ends_if = rule.env(arguments), self._only_ends(step.then)
        for let in lets:
            env = bound(env, let.pattern, self.program.value(let.value, env))
        ends = mask_of(self.program.value(step.condition, env), front.size) == ends_if
        if not ends.any():
            return None
        ending, rows = step.then if ends_if else step.otherwise, np.flatnonzero(ends)
        self.pending.append((ending, env, front) if ends.all() else (ending, take_env(env, rows), front.take(rows)))
        return np.flatnonzero(~ends)

    def show(self, step: nodes.Show, env: Env, front: Front) -> None:
        told = [front.shown, self._audience(step, env), self.program.label(step.label, env)]
        front.shown = by_distinct(lambda before, to, label: self.sights.add(before, (to, ((SHOWN, label),))), told)
        self.pending.append((step.step, env, front))

    def lottery(self, step: nodes.Chance, env: Env, front: Front) -> None:
        audience = self._audience(step, env)
        self._branch(self.move(step, env, front), front, GameTree.CHANCE, audience, -1)

    def decide(self, step: Any, env: Env, front: Front) -> None:
        movers, knows = self.movers(step, env), -1
        audience, move = self._audience(step, env), self.move(step, env, front)
        if len(movers) > 1:
            self._together(move, front, movers, audience)
            return
        if type(step) is nodes.Decision and step.knows is not None:
            knows = by_distinct(self._knowing, self.program.values(step.knows, env))
        self._branch(move, front, movers[0], audience, knows)

    def follow(self, tasks: list[Task]) -> None:
        """Go on with the branches of a move."""
        self.pending += reversed(tasks)

    def _branch(self, move: Move, front: Front, mover: Value, audience: Value, knows: Value) -> None:
        branches, vertex, tasks = move.branches(), self._vertex(front), []
        self.moves.add(front.size, vertex, mover, audience, knows, self._place(move.node))
        for step, env, rows, position, label, probability in branches:
            size, source = (front.size, vertex) if rows is None else (len(rows), vertex[rows])
            part = Front(size, self.add_choices(size, source, position, label), Phase.CHOSEN)
            part.probability = probability
            tasks.append((step, env, part))
        self.follow(tasks)

    def _together(self, move: Move, front: Front, movers: Values, audience: Value) -> None:
        """A decision for each mover in turn, which nobody sees. What they did is shown afterwards."""
        pairs, labels, positions = move.profiles()
        vertex, place = np.atleast_1d(self._vertex(front)), self._place(move.node)
        of_pair, rows = pairs.parent, np.arange(len(vertex))
        for turn, (mover, label, position) in enumerate(zip(movers, labels, positions, strict=True), 1):
            self.moves.add(len(vertex), vertex, take_one(mover, rows), UNSEEN, -1, place)
            code, example = codes_of([integers(of_pair), integers(position)])
            choice = self.add_choices(len(example), vertex[of_pair[example]], position[example], label[example])
            of_pair, rows = code, pairs.parent[example]
            if turn < len(movers):
                vertex = self._vertex(Front(len(choice), choice, Phase.CHOSEN))
        choice, tasks = choice[of_pair], []
        for (branch, env, _), own in zip(move.entries, pairs.slices(), strict=True):
            if move.size:
                part = Front(own.stop - own.start, choice[own], Phase.CHOSEN)
                seen = [*take([audience, *movers], pairs.parent[own]), *[integers(each[own]) for each in labels]]
            else:
                part = Front(0, choice.item(own.start), Phase.CHOSEN)
                seen = [audience, *movers, *[each.item(own.start) for each in labels]]
            if not self._only_ends(branch.step):
                part.shown = by_distinct(self.sights.together, seen)
            tasks.append((branch.step, env, part))
        self.follow(tasks)

    def _only_ends(self, step: nodes.Step) -> bool:
        while isinstance(step, nodes.LetStep | nodes.Reward | nodes.Cost):
            step = step.step
        if isinstance(step, nodes.Goto):
            return self.program.rule(step.target).only_ends
        return isinstance(step, nodes.Pay | nodes.End)

    def _vertex(self, front: Front) -> Value:
        """The vertices for a move: the calls' own if nothing came before it."""
        if front.phase is Phase.CALLED and not front.rewards and front.shown == 0:
            return front.source
        self._pass_through(front)
        vertex = self._new_vertices(front.size)
        self.arrive(front, vertex)
        return vertex

    def _pass_through(self, front: Front) -> None:
        if front.phase is Phase.CALLED:
            self.moves.add(front.size, front.source, PASSING, UNSEEN, -1, 0)
            self.choose(front, 0, NO_LABEL)

    def _new_vertices(self, size: int) -> Value:
        first = self.inner_count
        self.inner_count += size or 1
        return ~np.arange(first, first + size) if size else ~first

    def _place(self, step: nodes.Node) -> int:
        self.spans.append(step.span)
        return len(self.spans) - 1

    def _audience(self, step: Any, env: Env) -> Value:
        return self.program.players.audience(step.seen_by and self.program.values(step.seen_by, env))

    def _knowing(self, *values: Value) -> int:
        check_exact(values, "a `knows` value")
        return self.knowledge.setdefault(values, len(self.knowledge))

    def take_stock(self, calls: Calls, done: int) -> None:
        self.program.report(lambda: f"{counted(self.branches.count, 'branch', 'branches')} so far")
        is_growing = 8 * (len(calls) - done) > done
        if self.branches.count > MANY_BRANCHES and is_growing and self.when_large:
            check, self.when_large = self.when_large, None
            check()
        if self.branches.count - done > self.meter.max_size:  # a call adds at most one branch that is no node
            raise self.explain(self.meter.too_large(calls[done - 1][0].span, "nodes"), calls, done - 1)

    def finish_level(self, calls: Calls, done: int, levels: int) -> None:
        pass

    def endless(self, rule: Rule, arguments: Values, span: Span | None) -> GdlError:
        message = f"`{brief_call(rule.name, arguments)}` leads back to itself, so the game would never end"
        return problems.ENDLESS_CALL.error(span, message, "count the rounds in an argument, and stop at the last")

    def explain(self, error: GdlError, calls: Calls, vertex: int) -> GdlError:
        source, label = self.choices.array("vertex"), self.choices.array("label")
        choices, targets = self.branches.array("choice"), self.branches.array("target")
        play: list[str] = []
        front = self.failing
        choice = front.source if front and front.phase is not Phase.CALLED else None
        for _ in range(4 * MOVES_SHOWN):
            if choice is not None:
                vertex = source.item(choice)
                play += [self.program.labels.plain[label[choice]]] if label[choice] != NO_LABEL else []
            if vertex in (0, ABOVE_ROOT) or len(play) == MOVES_SHOWN or not (leads := targets == vertex).any():
                break
            if vertex > 0 and len(error.diagnostics[0].notes) < CALLS_SHOWN:
                rule, arguments = calls[vertex]
                add_notes(error, in_call(rule.name, arguments, rule.span))
            choice = choices.item(leads.argmax())
        if play:
            add_notes(error, Note("after " + ", ".join(["…"] * (vertex != 0) + play[::-1])))
        return error
