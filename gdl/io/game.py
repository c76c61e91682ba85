"""Writing a model as a `.game` text, spelt out and laid out as `gdl fmt` would."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from gdl.io.problems import NOT_CARRIED
from gdl.io.writing import WHOLE, Warn, is_simultaneous, table_rows, write_name, write_number, write_numbers
from gdl.model.arrays import Numbers
from gdl.model.game import GameTree
from gdl.model.mdp import Mdp
from gdl.model.properties import perfect_recall
from gdl.syntax.literals import write_label, write_string
from gdl.text import width

INDENT = "  "
DEEPEST = 12
"""A subtree this far down becomes a `node` of its own, so that no line drifts off the page."""


def _heading(kind: str, title: str) -> str:
    return f"{kind} {write_string(title)}" if title else kind


def write_tree(game: GameTree, warn: Warn) -> str:
    lines = [_heading("game", game.title), f"players {', '.join(map(write_label, game.players))}"]
    if (game.node_probability == 0).any():
        message = "a .game file keeps the branches of probability 0, but its model leaves them out"
        warn(NOT_CARRIED.at(None, message, "write an .efg file to keep them in the model"))
    elif not perfect_recall.holds(game):
        lines.append("expect imperfect_recall")
    amounts, players = write_numbers(game.payoffs[game.ends]), len(game.players)
    payoffs = [f"({', '.join(amounts[at : at + players])})" for at in range(0, len(amounts), players)]
    together = len(game.points) > 1 and is_simultaneous(game)
    return "\n".join([*lines, "", *(_matrix if together else _tree)(game, payoffs)]) + "\n"


def _matrix(game: GameTree, payoffs: list[str]) -> Iterator[str]:
    yield f"start together {', '.join(write_label(game.players[player]) for player in game.infoset_player)} {{"
    offered = [[write_name(game.action_name(c)) for c in game.choices(infoset)] for infoset in range(len(game.points))]
    for actions, payoff in zip(product(*offered), payoffs, strict=True):
        yield f"{INDENT}{', '.join(actions)} -> {payoff}"
    yield "}"


def _movers(game: GameTree) -> list[str]:
    """Each set's decision, up to its brace. Every move is seen, so only a set of several nodes needs `knows`."""
    shared = np.bincount(game.node_infoset[game.node_infoset >= 0], minlength=len(game.points)) > 1
    players, taken, movers = list(map(write_label, game.players)), set(), []
    for infoset, player in enumerate(game.infoset_player.tolist()):
        movers.append(players[player])
        if shared[infoset]:
            known = re.sub(f"^{re.escape(game.players[player])}(?: knows | |:)", "", game.points[infoset])
            while (player, known) in taken:
                known += "'"
            taken.add((player, known))
            movers[-1] += f" knows ({known if re.fullmatch(WHOLE, known) else write_string(known)})"
    return movers


def _tree(game: GameTree, payoffs: list[str]) -> Iterator[str]:
    movers, labels = _movers(game), list(map(write_name, game.labels))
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


def write_table(mdp: Mdp, warn: Warn) -> str:
    states, labels = list(map(write_name, mdp.states)), list(map(write_name, mdp.labels))
    lines = [_heading("mdp", mdp.title), f"discount {write_number(mdp.discount)}"]
    if mdp.horizon is not None:
        lines.append(f"horizon {mdp.horizon}")
    lines.append(f"start {_lottery([states[state] for state in mdp.start_state], mdp.start_probability)}")
    if mdp.is_terminal.any():
        if mdp.horizon is not None:
            lines.append("# Any state first reached at the horizon is listed as terminal, so do not raise the horizon.")
        lines.append(f"terminal {', '.join(states[state] for state in np.flatnonzero(mdp.is_terminal))}")
    lines += ["", "table {", *_aligned(table_rows(mdp, states, labels)), "}"]
    for name, policy in mdp.policies.items():
        lines += ["", f"policy {write_label(name)} {{"]
        for state in np.flatnonzero(~mdp.is_terminal).tolist():
            taken = [choice for choice in mdp.choices(state) if policy[choice]]
            step = _lottery([labels[mdp.choice_label[choice]] for choice in taken], policy[taken])
            lines.append(f"{INDENT}{states[state]} -> {step}")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _lottery(steps: list[str], probabilities: Numbers) -> str:
    branches = (f"{p} -> {step}" for p, step in zip(write_numbers(probabilities), steps, strict=True))
    return steps[0] if len(steps) == 1 else f"chance {{ {'; '.join(branches)} }}"


def _aligned(rows: list[Sequence[str]]) -> Iterator[str]:
    columns = []
    for column in zip(*rows, strict=True):
        widths = {cell: width(cell) for cell in set(column)}
        widest = max(widths.values())
        columns.append(map({cell: cell + " " * (widest - own) for cell, own in widths.items()}.get, column, column))
    return (INDENT + "  ".join(row).rstrip() for row in zip(*columns, strict=True))
