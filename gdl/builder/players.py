"""Players, from the values that name them. All of it takes columns too."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from gdl.builder import problems
from gdl.builder.columns.kinds import Coded, Lists, Ragged, any_column
from gdl.builder.columns.operations import apply
from gdl.builder.columns.rows import by_distinct, even
from gdl.builder.limits import Fault
from gdl.builder.values import Value, Values, describe, spell
from gdl.diagnostics import suggest
from gdl.text import counted

EVERYONE = -1
"""An audience has a bit for each player who is in it."""


class Players:
    """An MDP has no names, and counts as having one player."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.count = tuple(names), len(names) or 1
        self._numbers = {name: number for number, name in enumerate(names)}

    def number(self, value: Value) -> int:
        number = self._numbers.get(spell(value) if type(value) in (int, Fraction) else value)
        if number is None:
            fix = suggest(value if type(value) is str else "", self.names)
            raise Fault(problems.NOT_A_PLAYER, f"{describe(value)} is not a player", fix)
        return number

    def distinct(self, values: Values) -> Values:
        """The numbers of those players, who must all differ."""
        numbers = by_distinct(self._distinct, values)
        return numbers.items if type(numbers) is Lists else _items(numbers, len(values))

    def _distinct(self, *values: Value) -> Values:
        numbers = tuple(map(self.number, values))
        if len(set(numbers)) < len(numbers):
            twice = next(value for k, value in enumerate(values) if numbers[k] in numbers[:k])
            raise Fault(problems.REPEATED_PLAYER, f"`{spell(twice)}` is named twice", "name each player once")
        return numbers

    def audience(self, values: Values | None) -> Value:
        """Those players, or all. A list stands for all the players in it."""
        return EVERYONE if values is None else by_distinct(self._audience, values)

    def _audience(self, *values: Value) -> int:
        named = [each for value in values for each in (value if isinstance(value, tuple) else (value,))]
        players = set(map(self.number, named))
        return EVERYONE if len(players) == self.count else sum(1 << player for player in players)

    def shares(self, amounts: Values, named: Values | None) -> Sequence[Value]:
        """What a payoff gives each player. `named` has the player of each amount, if it names them."""
        if named:
            shares: list[Value] = [0] * self.count
            for player, amount in zip(self.distinct(named), amounts, strict=True):
                if type(player) is int:
                    shares[player] = amount
                    continue
                for each in range(player.low, player.high + 1):
                    shares[each] = apply("+", shares[each], apply("*", apply("==", player, each), amount))
            return shares
        if len(amounts) == 1 and (isinstance(amounts[0], tuple | Lists | Ragged | Coded)):
            amounts = self._listed(amounts[0])
        if len(amounts) != self.count:
            raise self._miscount(len(amounts))
        return amounts

    def _listed(self, value: Value) -> Values:
        if type(value) is Ragged and (value.length == self.count).all():
            value = even(value)
        if type(value) is Lists:
            return value.items
        if any_column([value]):
            return _items(by_distinct(lambda each: tuple(self.shares((each,), None)), [value]), self.count)
        return tuple(value)

    def _miscount(self, count: int) -> Fault:
        pays = f"this pays {counted(count, 'amount')}"
        if not self.names:
            return Fault(problems.PAYOFF_COUNT, f"{pays}, but there must be 1", "an MDP's reward is one number")
        message = f"{pays}, but the game has {counted(self.count, 'player')}"
        return Fault(problems.PAYOFF_COUNT, message, "give one amount for each player, or name them: `(A: 1)`")


def _items(lists: Value, length: int) -> Values:
    return lists if type(lists) is tuple else tuple([apply("[]", lists, position) for position in range(length)])
