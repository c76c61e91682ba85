"""Strategies and mixtures in words."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import gdl
from gdl_equilibrium.cutting import Room, brief
from gdl_equilibrium.mixed import behaviour
from gdl_equilibrium.mixed_dominance import Mixture

FAILURES = {
    "nash": "This is not a Nash equilibrium.",
    "subgame_perfect": "This is a Nash equilibrium, but not subgame perfect: it has a poor move off the path.",
    "perfect_bayesian": "This is a Nash equilibrium and subgame perfect, but not perfect Bayesian.",
}
_WIDEST_NAMED = 30
_WIDEST_STRATEGY = 60
_SETS_IN_A_ROW, _MOST_SETS = 3, 24
_LARGEST_DENOMINATOR = 9999
_NEEDS_BRACKETS = re.compile(r"^[-+.]?\d| ")
"""Else a name would run into its probability."""


class Wording:
    """Each action stands after its set: the set's name where strategies are short, else its number in a legend."""

    def __init__(self, form: gdl.analysis.NormalForm, room: Room) -> None:
        game = self._game = form.game
        self._form, self._room = form, room
        self._prefixes, self._is_numbered = [], []
        self._has_recall = gdl.properties.perfect_recall.holds(game)
        self._show = gdl.show_number if game.is_exact else fraction_text
        for player, sets in zip(game.players, form.sets, strict=True):
            names = [game.infosets[each].removeprefix(player).removeprefix(" after").strip() for each in sets.tolist()]
            prefixes = [f"{name}→" if name and len(sets) > 1 else "" for name in names]
            longest = [max(len(game.action_name(choice)) for choice in game.choices(each)) for each in sets.tolist()]
            is_numbered = len(sets) > 1 and len("; ".join(prefixes)) + sum(longest) > _WIDEST_NAMED
            self._prefixes.append([f"{number + 1}:" for number in range(len(sets))] if is_numbered else prefixes)
            self._is_numbered.append(is_numbered)

    def legend(self) -> gdl.Table:
        rows, most = [], self._room.items(_MOST_SETS)
        for player, sets, is_numbered in zip(self._game.players, self._form.sets, self._is_numbered, strict=True):
            if not is_numbered:
                continue
            cells = [f"{number}: {self._game.infosets[each]}" for number, each in enumerate(sets[:most], 1)]
            if len(sets) > most:
                cells[-1] = f"… {len(sets) - most + 1:,} more of {player}'s"
            cells += [""] * (-len(cells) % _SETS_IN_A_ROW)
            rows += [cells[start : start + _SETS_IN_A_ROW] for start in range(0, len(cells), _SETS_IN_A_ROW)]
        return gdl.Table([], rows, "The numbers in a strategy stand for these sets")

    def actions(self, player: int, actions: Any) -> str:
        """A strategy, from the position of its action at each of the player's sets, or -1."""
        return self._behaviour(player, [{action: Fraction(1)} if action >= 0 else {} for action in actions])

    def strategy(self, player: int, strategy: int) -> str:
        return self.actions(player, self._form.strategies[player][strategy].tolist())

    def mixture(self, player: int, mixture: Mixture) -> str:
        """With perfect recall, as the lottery that it amounts to at each set."""
        if self._has_recall and len(mixture) > 1:
            return self._behaviour(player, behaviour(self._form, player, mixture))
        return mixture_text({self.strategy(player, each): share for each, share in mixture.items()}, self._show)

    def _behaviour(self, player: int, lotteries: Sequence[Mixture]) -> str:
        game, sets, words = self._game, self._form.sets[player].tolist(), []
        for prefix, infoset, lottery in zip(self._prefixes[player], sets, lotteries, strict=True):
            first = game.choice_start[infoset]
            if shares := {game.action_name(first + action): share for action, share in sorted(lottery.items())}:
                text = self._room.some(mixture_text(shares, self._show).split(" + "), " + ", _WIDEST_STRATEGY)
                words.append(f"{prefix}({text})" if len(shares) > 1 and len(sets) > 1 else prefix + text)
        return self._room.some(words, " " if self._is_numbered[player] else "; ", _WIDEST_STRATEGY) or "-"


def legend(form: gdl.analysis.NormalForm) -> Iterator[gdl.Table]:
    """None, if no set is numbered."""
    if (table := brief(_legend, form)).rows:
        yield table


def _legend(form: gdl.analysis.NormalForm, room: Room) -> gdl.Table:
    return Wording(form, room).legend()


def fraction_text(number: Any) -> str:
    """A short fraction as it is, and any other number to six digits."""
    is_short = isinstance(number, Fraction) and number.denominator <= _LARGEST_DENOMINATOR
    return gdl.show_number(number if is_short else float(number))


def mixture_text(shares: Mapping[str, Any], show: Callable[[Any], str] = fraction_text) -> str:
    """`1/3 up + 2/3 down`, `1/3 (0) + 2/3 (1)`, or the one name."""
    if len(shares) == 1:
        return next(iter(shares))
    return " + ".join(
        f"{show(p)} {f'({name})' if _NEEDS_BRACKETS.search(name) else name}" for name, p in shares.items()
    )
