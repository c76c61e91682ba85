"""`together … pick`, as the `together` that it stands for. Its one loop runs over the numbers of the combinations."""

from __future__ import annotations

import math
from functools import partial

from gdl.builder import blocks, problems
from gdl.builder.blocks import Entry, Interval, Rows, bound
from gdl.builder.columns.kinds import Column, Lists, Unfit, list_of
from gdl.builder.columns.operations import apply
from gdl.builder.columns.rows import by_distinct, tabled
from gdl.builder.limits import Fault, how_many
from gdl.builder.program import Program
from gdl.builder.values import Env, Value, Values, check_count, check_exact, items, make_list, spell
from gdl.syntax import nodes
from gdl.text import counted

COMBINATIONS_AT_ONCE = 1 << 15
"""Lists as columns have a limit on their size, so a long loop goes in parts."""


def movers_of(program: Program, pick: nodes.Pick, env: Env) -> Values:
    """The players who move, with each list of them taken apart."""
    movers: list[Value] = []
    for value in program.values(pick.players, env):
        if type(value) is Lists:
            movers += value.items
        elif isinstance(value, Column) and any(isinstance(each, tuple) for each in tabled(value, value.size)[1]):
            raise Unfit  # the number of movers may differ between rows
        else:
            movers += value if isinstance(value, tuple) else [value]
    if not movers:
        raise Fault(problems.NO_BRANCH, "this `together` has no player", "rule that case out with `if`")
    return tuple(movers)


class WrittenOut:
    """The `together` of a `pick` with so many movers. It reads variables of its own, which `enter` sets."""

    def __init__(self, program: Program, pick: nodes.Pick, count: int) -> None:
        self.program, self.pick, span = program, pick, pick.span
        self._movers, self._offers, self._picked = ([nodes.Name(span, "") for _ in range(count)] for _ in range(3))
        self._numbers, self._number = nodes.Name(span, ""), nodes.Name(span, "")
        labels = tuple(nodes.Label(span, "", True) for _ in range(count))
        for mover, label, picked in zip(self._movers, labels, self._picked, strict=True):
            program.names.refer(mover, mover)
            program.names.refer(label, picked)
        self._branch = nodes.Branch(span, labels, None, pick.step)
        self.together = nodes.Together(span, tuple(self._movers), pick.seen_by, (self._branch,))
        loop = nodes.Loop(span, self._number, self._numbers)
        self._loop = blocks.loop(lambda env: env[id(self._numbers)], loop, self._combination, program.meter)
        program.blocks[id(self.together.block)] = self._gather

    def enter(self, movers: Values, env: Env) -> tuple[Env, Value]:
        """The variables for `together`, and its number of branches."""
        try:
            offers = by_distinct(partial(_offers, len(movers)), [self.program.value(self.pick.labels, env)])
        except Fault as fault:
            raise fault.at(self.pick.labels.span) from None
        count = by_distinct(self._count, [offers])
        numbers = range(count) if type(count) is int else Interval(0, apply("-", count, 1), 1)
        env = {**env, id(self._numbers): numbers}
        for position, mover in enumerate(movers):
            env[id(self._movers[position])] = mover
            env[id(self._offers[position])] = apply("[]", offers, position)
        return env, count

    def only(self, number: int, env: Env) -> Env:
        """The variables for just one of the combinations."""
        return {**env, id(self._numbers): (number,)}

    def _count(self, offers: Values) -> int:
        count, meter = math.prod(map(len, offers)), self.program.meter
        if count > meter.max_size:
            raise meter.too_large(self.pick.span, "combinations of actions here", how_many(count))
        check_count(count)
        return count

    def _gather(self, env: Env, rows: Rows | None, out: list[Entry]) -> None:
        numbers = env[id(self._numbers)]
        if type(numbers) is not range:
            self._loop(env, rows, out)
            return
        for start in range(0, len(numbers), COMBINATIONS_AT_ONCE):
            self._loop({**env, id(self._numbers): numbers[start : start + COMBINATIONS_AT_ONCE]}, rows, out)

    def _combination(self, env: Env, rows: Rows | None, out: list[Entry]) -> None:
        """The last mover's action changes fastest."""
        rest, picked = env[id(self._number)], []
        for variable in reversed(self._offers):
            offered = env[id(variable)]
            length = apply("len", offered)
            picked.append(apply("[]", offered, apply("%", rest, length)))
            rest = apply("//", rest, length)
        picked.reverse()
        env = env | dict(zip(map(id, self._picked), picked, strict=True))
        out.append((self._branch, bound(env, self.pick.pattern, list_of(picked)), rows))


def _offers(movers: int, labels: Value) -> Values:
    """A list of labels for each mover."""
    is_one_each = bool(items(labels)) and all(isinstance(each, tuple) for each in labels)
    if is_one_each and len(labels) != movers:
        message = f"this has {counted(len(labels), 'list')} of labels, for {counted(movers, 'player')}"
        fix = "give one list for each player; if the labels are themselves lists, write `[xs, xs]`"
        raise Fault(problems.LABEL_COUNT, message, fix)
    for offered in labels if is_one_each else [labels]:
        check_exact(offered, "a label")
        if not offered:
            raise Fault(problems.NO_BRANCH, "a player has nothing to pick from", "give each at least one label")
        texts: set[str] = set()
        for text in map(spell, offered):
            if text in texts:
                raise Fault(problems.REPEATED_LABEL, f"this offers `{text}` twice", "list each label once")
            texts.add(text)
    return make_list(labels if is_one_each else [labels] * movers)
