"""Writing a game: as a `.game` text, spelt out and laid out as `gdl fmt` would, or in Gambit's formats."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from gdl.io.gambit.writing import write_efg, write_nfg
from gdl.io.problems import NOT_CARRIED
from gdl.io.writing import (
    INDENT,
    WHOLE,
    Warn,
    Writers,
    heading,
    is_simultaneous,
    policy_lines,
    write_name,
    write_numbers,
    write_payoffs,
)
from gdl.model.game import GameTree
from gdl.model.properties import perfect_recall
from gdl.syntax.literals import write_label, write_string
from gdl.text import listed

DEEPEST = 12
"""A subtree this far down becomes a `node` of its own, so that no line drifts off the page."""


def write_tree(game: GameTree, warn: Warn) -> str:
    lines = [heading("game", game.title), f"players {', '.join(map(write_label, game.players))}"]
    if (game.node_probability == 0).any():
        message = "a .game file keeps the branches of probability 0, but its model leaves them out"
        warn(NOT_CARRIED.at(None, message, "write an .efg file to keep them in the model"))
    elif not perfect_recall.holds(game):
        lines.append("expect imperfect_recall")
    payoffs = write_payoffs(game.payoffs[game.ends])
    if len(game.points) > 1 and is_simultaneous(game):
        moves, patterns = _matrix(game, payoffs), [write_name(game.players[player]) for player in game.infoset_player]
    else:
        movers, patterns = _movers(game)
        moves = _tree(game, movers, payoffs)
    return "\n".join([*lines, "", *moves, *policy_lines(game, patterns)]) + "\n"


def _matrix(game: GameTree, payoffs: list[str]) -> Iterator[str]:
    yield f"start together {', '.join(write_label(game.players[player]) for player in game.infoset_player)} {{"
    offered = [[write_name(game.action_name(c)) for c in game.choices(infoset)] for infoset in range(len(game.points))]
    for actions, payoff in zip(product(*offered), payoffs, strict=True):
        yield f"{INDENT}{', '.join(actions)} -> {payoff}"
    yield "}"


def _movers(game: GameTree) -> tuple[list[str], list[str]]:
    """Each set's decision, up to its brace; and if there are policies, the pattern that matches it.

    Every move is seen, so a set needs `knows` only if it has several nodes, or if policies must name it.
    """
    shared = np.bincount(game.node_infoset[game.node_infoset >= 0], minlength=len(game.points)) > 1
    players, taken, movers = list(map(write_label, game.players)), set(), []
    patterns = []
    for infoset, player in enumerate(game.infoset_player.tolist()):
        movers.append(players[player])
        if shared[infoset] or game.policies:
            known = re.sub(f"^{re.escape(game.players[player])}(?: knows | |:)", "", game.points[infoset])
            while (player, known) in taken:
                known += "'"
            taken.add((player, known))
            movers[-1] += f" knows ({known if re.fullmatch(WHOLE, known) else write_string(known)})"
            patterns.append(write_string(f"{game.players[player]} knows {known or '()'}"))
    return movers, patterns


def _tree(game: GameTree, movers: list[str], payoffs: list[str]) -> Iterator[str]:
    labels = list(map(write_name, game.labels))
    paid, probabilities = dict(zip(game.ends.tolist(), payoffs, strict=True)), write_numbers(game.node_probability)
    node_infoset, node_label = game.node_infoset.tolist(), game.node_label.tolist()
    parts = [0]
    for number, root in enumerate(parts):
        if number:
            yield ""
        # Each entry is a node with its depth and the text before it, or a closing brace.
        waiting: list[tuple[int | None, int, str]] = [(root, 0, f"node part{number} = " if number else "start ")]
        while waiting:
            node, depth, lead = waiting.pop()
            lead = INDENT * depth + lead
            if node is None or node in paid:
                yield lead + ("}" if node is None else paid[node])
            elif depth == DEEPEST:
                yield f"{lead}part{len(parts)}"
                parts.append(node)
            else:
                chance = node_infoset[node] == game.CHANCE
                yield f"{lead}{'chance' if chance else movers[node_infoset[node]]} {{"
                waiting.append((None, depth, ""))
                for child in reversed(game.children(node)):
                    branch = labels[node_label[child]] + (f": {probabilities[child]}" if chance else "")
                    waiting.append((child, depth + 1, f"{branch} -> "))


def _for_gambit(write: Callable[[GameTree, Warn], str], game: GameTree, warn: Warn) -> str:
    if game.policies:
        message = f"Gambit's formats do not hold the policies ({listed(game.policies)})"
        warn(NOT_CARRIED.at(None, message, "write a .game file to keep them"))
    return write(game, warn)


WRITERS: Writers = {
    ".game": write_tree,
    ".efg": partial(_for_gambit, write_efg),
    ".nfg": partial(_for_gambit, write_nfg),
}
