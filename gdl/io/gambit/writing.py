"""Writing `.efg` and `.nfg` files. An `.efg` file keeps to the part of the format that OpenSpiel reads too."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from gdl.analysis import normal_form
from gdl.io.gambit.tokens import distinct
from gdl.io.problems import NOT_CARRIED
from gdl.io.writing import Warn, is_simultaneous, write_number, write_numbers
from gdl.model.arrays import Number, Numbers, to_fractions
from gdl.model.game import GameTree
from gdl.text import listed

_FIT = re.compile(r"[!#-\[\]-~]+(?: [!#-\[\]-~]+)*")
_STAND_INS = str.maketrans({'"': "'", "\\": "/", "’": "'", "–": "-", "−": "-"})


class _Speller:
    """Makes names printable ASCII without quotes, and remembers which had to change."""

    def __init__(self) -> None:
        self.changed: dict[str, str] = {}

    def plain(self, name: str) -> str:
        if name in ("{", "}"):  # OpenSpiel takes these for braces, even in quotes
            return f"({name})"
        if _FIT.fullmatch(name):
            return name
        letters = unicodedata.normalize("NFKD", " ".join(name.split())).translate(_STAND_INS)
        kept = (c if _FIT.match(c) or c == " " else f"U+{ord(c):04X}" for c in letters if not unicodedata.combining(c))
        return " ".join("".join(kept).split())

    def quoted(self, names: Sequence[str]) -> list[str]:
        spelt = distinct(list(map(self.plain, names)))
        self.changed |= {old: new for old, new in zip(names, spelt, strict=True) if old != new}
        return [f'"{name}"' for name in spelt]

    def head(self, start: str, game: GameTree) -> str:
        title = self.quoted([game.title])[0] if game.title else '""'
        return f"{start} R {title} {_braced(self.quoted(game.players))}"

    def report(self, warn: Warn) -> None:
        if self.changed:
            changes = listed((f"`{old}` as `{new}`" for old, new in self.changed.items()), 4)
            warn(NOT_CARRIED.at(None, f"other programs read only plain ASCII names, so the file has {changes}"))


def _braced(words: Sequence[str]) -> str:
    return f"{{ {' '.join(words)} }}"


def _number(number: Number) -> str:
    # OpenSpiel reads a decimal of any length, but only fractions of 32-bit integers.
    text = write_number(number)
    return write_number(number, math.inf) if _too_long(text) else text


def _too_long(text: str) -> bool:
    return any(len(part) > 10 or int(part) >= 2**31 for part in text.lstrip("-").split("/")) if "/" in text else False


def _lottery(probabilities: Numbers) -> list[str]:
    """Gambit wants a sum of exactly 1, so the largest takes up any rounding."""
    chances = to_fractions(probabilities)
    chances[np.argmax(chances)] += 1 - chances.sum()
    return write_numbers(chances, _number)


def write_efg(game: GameTree, warn: Warn) -> str:
    speller, players = _Speller(), len(game.players)
    lines = [speller.head("EFG 2", game), '""', ""]
    numbered, moves = [0] * players, []
    set_names = speller.quoted(game.points.tolist())
    for infoset, player in enumerate(game.infoset_player.tolist()):
        numbered[player] += 1
        actions = _braced(speller.quoted(list(map(game.action_name, game.choices(infoset)))))
        moves.append(f'p "" {player + 1} {numbered[player]} {set_names[infoset]} {actions} 0')
    amounts = write_numbers(game.payoffs[game.ends], _number)
    end_number = dict(zip(game.ends.tolist(), range(len(game.ends)), strict=True))
    node_infoset, child_start, lotteries, outcomes = game.node_infoset.tolist(), game.child_start.tolist(), 0, 0
    too_long, waiting = any(map(_too_long, set(amounts))), [0]
    while waiting:
        node = waiting.pop()
        first, last = child_start[node], child_start[node + 1]
        waiting += range(last - 1, first - 1, -1)
        if node_infoset[node] >= 0:
            lines.append(moves[node_infoset[node]])
        elif first == last:
            at, outcomes = end_number[node] * players, outcomes + 1
            lines.append(f't "" {outcomes} "" {{ {", ".join(amounts[at : at + players])} }}')
        else:
            labels = speller.quoted([game.labels[label] for label in game.node_label[first:last].tolist()])
            chances, lotteries = _lottery(game.node_probability[first:last]), lotteries + 1
            too_long = too_long or any(map(_too_long, chances))
            branches = [f"{label} {p}" for label, p in zip(labels, chances, strict=True)]
            lines.append(f'c "" {lotteries} "" {_braced(branches)} 0')
    speller.report(warn)
    if too_long:
        message = "the file keeps fractions with parts above 2^31, which Gambit reads and OpenSpiel does not"
        warn(NOT_CARRIED.at(None, message, "for OpenSpiel, round them in the model"))
    return "\n".join(lines) + "\n"


def write_nfg(game: GameTree, warn: Warn) -> str:
    form, speller, players = normal_form(game), _Speller(), len(game.players)
    if not is_simultaneous(game):
        message = "an .nfg file holds the normal form only, without the order of moves, chance or who sees what"
        warn(NOT_CARRIED.at(None, message, "write an .efg or .game file to keep the tree"))
    strategies = [_braced(speller.quoted(form.names(player))) for player in range(players)]
    # The first player's strategy changes fastest.
    cells = np.arange(len(form.payoffs)).reshape([count for count in form.counts if count > 1]).T.ravel()
    amounts = write_numbers(form.payoffs[cells], _number)
    body = (" ".join(amounts[at : at + players]) for at in range(0, len(amounts), players))
    lines = [speller.head("NFG 1", game), _braced(strategies), '""', "", *body]
    speller.report(warn)
    return "\n".join(lines) + "\n"
