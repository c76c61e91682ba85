"""Reduced strategies, numbered so that none has to be listed.

A set *hangs from* the player's own last choice before it, or from the player's root. The strategies
from a choice on are all combinations of those of the sets that hang from it, in mixed radix, and
the strategies of a set are those of its choices, one after another. A set that a forgetful player
reaches by several last choices hangs from the root, and is then decided in every strategy.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, Span
from gdl.jit.kernels import kernel
from gdl.learning.episodes.action_loop import CHANCE, END, PlayTree, play_tree
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.problems import TOO_MANY_STRATEGIES
from gdl.model.arrays import Floats, Ints, items_of, starts_of
from gdl.model.game import GameTree

MOST_STRATEGIES = 10**6
# Up to these sizes, the normal form is written out as a tree.
SMALL_MENUS = 256
SMALL_TREE = 1 << 16


@attrs.frozen(eq=False)
class Strategies(Layout):
    """One record for each reduced strategy, and one menu for each player.

    A *sequence* is a choice, or `choices + p` for the root of player `p`.
    """

    model: GameTree

    @property
    def _choices(self) -> int:
        return len(self.model.choice_label)

    @cached_property
    def hangs_from(self) -> Ints:
        game = self.model
        found = np.full(len(game.points), -1)
        arrays = game.parent, game.node_infoset, game.node_choice, game.infoset_player
        last = np.zeros(game.node_count, np.int64)
        for player in range(len(game.players)):
            _hang.for_work(game.payoffs.size)(*arrays, player, self._choices + player, last, found)
        return found

    @cached_property
    def _log_counts(self) -> Floats:
        """The logarithm of the number of strategies from each sequence on, which may be vast."""
        logs = np.zeros(self._choices + len(self.model.players))
        _count.for_work(self._choices)(self.model.choice_start, self.hangs_from, logs)
        return logs

    def refusals(self) -> Iterator[Diagnostic]:
        game = self.model
        full = np.bincount(game.infoset_player, np.log10(np.diff(game.choice_start)), len(game.players))
        for player, log, full_digits in zip(game.players, self._log_counts[self._choices :], full, strict=True):
            digits = log / math.log(10)
            count = f"{round(math.exp(log)):,}" if digits < 12 else f"about 10^{digits:.0f}"
            if log > math.log(MOST_STRATEGIES + 0.5):
                cause = f"{player} has {count} reduced strategies, and the limit is {MOST_STRATEGIES:,}"
            elif full_digits > 250:
                cause = f"{player} has about 10^{full_digits:.0f} full strategies, too many to weigh in floating point"
            else:
                continue
            yield TOO_MANY_STRATEGIES.at(game.span, cause, "use a learner over actions, or a smaller game")
            return

    @cached_property
    def counts(self) -> Ints:
        """The number of strategies from each sequence on."""
        return np.rint(np.exp(self._log_counts)).astype(np.int64)

    @cached_property
    def offsets(self) -> Ints:
        """The running total of `counts`. Among its set's strategies, those of a choice start there."""
        return starts_of(self.counts[: self._choices])

    @cached_property
    def set_counts(self) -> Ints:
        return np.diff(self.offsets[self.model.choice_start])

    @cached_property
    def strides(self) -> Ints:
        """The place value of each set's digit."""
        strides, so_far = np.empty(len(self.set_counts), np.int64), [1] * len(self.counts)
        for infoset, (sequence, count) in enumerate(zip(self.hangs_from, self.set_counts.tolist(), strict=True)):
            strides[infoset] = so_far[sequence]
            so_far[sequence] *= count
        return strides

    @cached_property
    def start(self) -> Ints:
        return starts_of(self.counts[self._choices :])

    @property
    def player(self) -> Ints:
        return self.menu

    @cached_property
    def stands_for(self) -> Floats:
        game = self.model
        widths = np.diff(game.choice_start).astype(float)
        full = np.array([widths[game.infoset_player == player].prod() for player in range(len(game.players))])
        return np.asarray(np.rint(self.by_record(game.uniform_policy()) * np.repeat(full, np.diff(self.start))))

    def by_record(self, policy: Floats) -> Floats:
        game, parts = self.model, [np.ones(count) for count in self.counts]
        for infoset in reversed(range(len(game.points))):
            digit = parts[self.hangs_from[infoset]].reshape(-1, self.set_counts[infoset], self.strides[infoset])
            digit *= np.concatenate([policy[choice] * parts[choice] for choice in game.choices(infoset)])[:, None]
        return np.concatenate(parts[self._choices :])

    def by_choice(self, numbers: Floats) -> Floats:
        game, runs = self.model, len(numbers)
        sums = np.empty((runs, self._choices))
        parts = dict(enumerate(np.split(np.ascontiguousarray(numbers), self.start[1:-1], axis=1), self._choices))
        for infoset, sequence in enumerate(self.hangs_from.tolist()):
            digit = parts[sequence].reshape(runs, -1, self.set_counts[infoset], self.strides[infoset])
            own, choices = np.einsum("rhds->rd", digit), game.choices(infoset)
            cuts = self.offsets[choices.start : choices.stop] - self.offsets[choices.start]
            sums[:, choices.start : choices.stop] = np.add.reduceat(own, cuts, axis=1)
            for position in np.flatnonzero(self._has_sets[choices.start : choices.stop]).tolist():
                choice = choices[position]
                parts[choice] = own[:, cuts[position] : cuts[position] + self.counts[choice]]
        return sums

    @cached_property
    def _has_sets(self) -> Ints:
        return np.bincount(self.hangs_from, minlength=len(self.counts))

    def describe(self, menu: int) -> str:
        return f"among the strategies of {self.model.players[menu]}"

    def place(self, menu: int) -> Span | None:
        return self.model.span

    def name(self, record: int) -> str:
        (plays,) = self.by_choice(np.eye(1, self.size, record))
        return "/".join(map(self.model.action_name, np.flatnonzero(plays)[:8])) or "no move"

    def as_tree(self, payoffs: Floats) -> PlayTree | None:
        """If it is small: each player in turn picks a strategy unseen, and chance picks an end of that profile."""
        game, widths = self.model, self.counts[self._choices :].tolist()
        if self.size > SMALL_MENUS or max(math.prod(widths), game.node_count) > SMALL_TREE:
            return None
        if (found := self._ends_of_profiles(widths)) is None:
            return None
        profile, end, probability = found
        levels = np.cumprod([1, *widths])
        player = np.repeat(np.arange(len(widths)), levels[:-1])
        width, record = np.array(widths)[player], self.start[player]
        if len(end) > levels[-1]:
            player, width = np.append(player, [CHANCE] * levels[-1]), np.append(width, np.bincount(profile))
        inner, leaves = len(player), len(end)
        return play_tree(
            starts_of(np.pad(width, (0, leaves)), 1),
            np.pad(player, (0, leaves), constant_values=END),
            np.pad(record, (0, inner + leaves - len(record))),
            np.pad(probability, (inner, 0), constant_values=1),
            np.pad(payoffs[end], [(inner, 0), (0, 0)]),
        )

    def _ends_of_profiles(self, widths: list[int]) -> tuple[Ints, Ints, Floats] | None:
        """Each profile, in order, with each end that it can reach and the probability of that."""
        game, plays = self.model, self.by_choice(np.eye(self.size)) > 0
        profile = np.arange(math.prod(widths))
        records = np.array(np.unravel_index(profile, widths)) + self.start[:-1, None]
        node: Ints = np.zeros_like(profile)
        probability, found, work = np.ones(len(profile)), [], 0
        while len(node):
            ended, branches = game.node_infoset[node] == END, game.child_start[node + 1] - game.child_start[node]
            found.append((profile[ended], node[ended], probability[ended]))
            work += int(branches.sum())
            if work > 64 * SMALL_TREE:
                return None
            profile, probability = np.repeat(profile, branches), np.repeat(probability, branches)
            node = items_of(game.child_start, node)
            choice, kept = game.node_choice[node], np.ones(len(node), bool)
            moved = choice >= 0
            mover = game.infoset_player[game.choice_point[choice[moved]]]
            kept[moved] = plays[records[mover, profile[moved]], choice[moved]]
            profile, node, probability = profile[kept], node[kept], (probability * game.node_probability[node])[kept]
        profile, node, probability = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(profile, kind="stable")
        return (profile[order], node[order], probability[order]) if len(order) <= SMALL_TREE else None


@kernel
def _hang(
    parent: Ints, infoset: Ints, choice: Ints, mover: Ints, player: int, root: int, last: Ints, found: Ints
) -> None:
    last[0] = root
    for node in range(len(parent)):
        if node:
            moved = choice[node] >= 0 and mover[infoset[parent[node]]] == player
            last[node] = choice[node] if moved else last[parent[node]]
        if infoset[node] >= 0 and mover[infoset[node]] == player:
            agrees = found[infoset[node]] < 0 or found[infoset[node]] == last[node]
            found[infoset[node]] = last[node] if agrees else root


@kernel
def _count(choice_start: Ints, hangs_from: Ints, logs: Floats) -> None:
    for infoset in range(len(hangs_from) - 1, -1, -1):
        own = logs[choice_start[infoset] : choice_start[infoset + 1]]
        most, total = own.max(), 0.0
        for log in own:
            total += math.exp(log - most)
        logs[hangs_from[infoset]] += most + math.log(total)
