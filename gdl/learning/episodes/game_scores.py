"""How well runs have learnt in a game tree."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from gdl import analysis
from gdl.jit.kernels import kernel
from gdl.learning.episodes.curves import estimate
from gdl.learning.episodes.groups import places_in_game
from gdl.learning.episodes.minds import Mind
from gdl.learning.episodes.mixtures import Mixtures
from gdl.learning.episodes.playing import Playing, states_probabilities
from gdl.learning.episodes.room import Room
from gdl.learning.episodes.sampling import shares
from gdl.learning.episodes.strategies import Strategies
from gdl.learning.episodes.study import Records, Samples
from gdl.model import properties
from gdl.model.arrays import Floats, Ints
from gdl.model.game import GameTree

PASSES = 8
"""Roughly how often a subject's records are read on the way to a pooled policy."""
UNREACHED = 1e-200
"""What a subject who avoids a set counts for there, so that it has a policy even if all avoid it."""


class Policies:
    """A run's policy is its weights in proportion. A rule with `choose` and no `probabilities` is asked many times."""

    def __init__(self, mind: Mind, subjects: int = 1) -> None:
        self._mind, self._layout, self._game = mind, mind.layout, mind.layout.model
        self._playing = Playing(mind.layout, mind.rules, mind.rules.opt())
        self._draws = 0 if states_probabilities(mind.rules) else max(32, min(1024, 10**5 // max(mind.layout.size, 1)))
        self._draws_each = math.ceil(self._draws / subjects)
        forgets = isinstance(mind.layout, Strategies) and not properties.perfect_recall.holds(self._game)
        self._mixtures = Mixtures(mind.layout) if forgets else None  # type: ignore[arg-type]
        self.steps = subjects * mind.layout.size * (1 + self._draws_each)
        """Roughly the work for one run."""

    def of(self, memory: Records, seats: Records) -> Floats:
        """Runs × choices."""
        return shares(self._game.choice_start, self._layout.by_choice(self._weights(memory, seats[:, 0])))

    def _weights(self, memory: Records, runs: Records) -> Floats:
        draws = self._draws_each
        playing = self._playing.tally(memory, runs, draws) if draws else self._playing.stated(memory, runs)
        return np.asarray(self._mind.learner.policy_weights(self._layout, memory, playing))

    def start_values(self, memory: Records, seats: Records, policies: Floats) -> Floats:
        """Runs × players."""
        if self._mixtures:
            return self._mixtures.expected_payoffs(shares(self._layout.start, self._weights(memory, seats[:, 0])))
        return np.asarray(analysis.expected_payoffs(self._game, policies))

    def notes(self) -> list[str]:
        notes = [f"Each run's policy is estimated from {self._draws:,} draws."] if self._draws else []
        if self._mixtures:
            notes.append("The start value is what the strategies earn. Recall is imperfect, so the policy may not.")
        return notes


class PooledPolicies:
    """A role's policy is what a subject drawn from it plays (Kuhn, 1953).

    At a set, each subject counts by the probability that their own earlier moves lead there.
    """

    def __init__(self, room: Room) -> None:
        self._room, self._game = room, room.model
        self._own = {part: Policies(part.mind, room.tables) for part in room.parts}
        self._hangs_from = Strategies(room.model).hangs_from
        self._is_exact = room.tables == 1 or properties.perfect_recall.holds(room.model)
        self.steps = PASSES * sum(each.steps for each in self._own.values())

    def _by_table(self, memory: Records, seats: Records) -> Floats:
        """Runs × tables × choices: the policies of each table's own subjects."""
        policies = np.empty((len(memory) * self._room.tables, len(self._game.choice_label)))
        for part, own, own_seats in self._room.views(memory, seats):
            np.copyto(policies, self._own[part].of(own, own_seats), where=part.choices)
        return policies.reshape(len(memory), self._room.tables, -1)

    def of(self, memory: Records, seats: Records) -> Floats:
        game, policies = self._game, self._by_table(memory, seats)
        pooled, reach = np.zeros_like(policies[:, 0]), np.ones(policies.shape[2] + len(game.players))
        _pool.for_work(policies.size)(game.choice_start, self._hangs_from, policies, reach, pooled)
        return shares(game.choice_start, pooled)

    def start_values(self, memory: Records, seats: Records, policies: Floats) -> Floats:
        if self._is_exact:
            return np.asarray(analysis.expected_payoffs(self._game, policies))
        return np.array(
            [analysis.expected_payoffs(self._game, run).mean(axis=0) for run in self._by_table(memory, seats)]
        )

    def notes(self) -> list[str]:
        notes = list(dict.fromkeys(note for each in self._own.values() for note in each.notes()))
        if not self._is_exact:
            notes.append("The start value is that of one matching. Recall is imperfect, so the policy may not earn it.")
        return notes


@kernel
def _pool(choice_start: Ints, hangs_from: Ints, policies: Floats, reach: Floats, pooled: Floats) -> None:
    for run in range(policies.shape[0]):
        for subject in range(policies.shape[1]):
            for infoset in range(len(hangs_from)):
                before = reach[hangs_from[infoset]]
                for choice in range(choice_start[infoset], choice_start[infoset + 1]):
                    reach[choice] = before * policies[run, subject, choice]
                    pooled[run, choice] += (before + UNREACHED) * policies[run, subject, choice]


class GameScorer:
    """Compares each run's policy with equilibrium."""

    allowance: ClassVar[float] = 2e7
    tolerance: ClassVar[float] = 0.2

    def __init__(self, game: GameTree, policies: Policies | PooledPolicies) -> None:
        self._game, self._policies = game, policies
        self._recalls = properties.perfect_recall.holds(game)
        solved = properties.perfect_information.holds(game) and analysis.subgame_perfect(game)
        self._equilibrium = solved if solved and solved.unique else None

    def steps(self, runs: int) -> float:
        return float(runs * (self._game.payoffs.size + self._policies.steps))

    def policies(self, memory: Records, seats: Records) -> Floats:
        return self._policies.of(memory, seats)

    def scores(self, memory: Records, seats: Records, policies: Floats, final: bool) -> Samples:
        game, equilibrium, scores = self._game, self._equilibrium, {}
        if equilibrium:
            scores["spe_path_probability"] = analysis.spe_path_probability(game, equilibrium, policies)
        if self._recalls:
            scores["nash_conv"] = analysis.nash_conv(game, policies)
        if final:
            scores["start_value"] = self._policies.start_values(memory, seats, policies)
        return scores

    def tracked_at(self, episodes: int, runs: int) -> list[int]:
        return []

    def tracked(self, memory: Records, recent: Samples) -> Samples:
        return {}

    def by_point(self, policies: Floats) -> Iterator[tuple[str, str, Floats]]:
        if self._equilibrium:
            probabilities = analysis.path_probabilities(self._game, self._equilibrium, policies)
            yield "path_probabilities", "spe_play_from_infoset", probabilities

    def estimates(self, samples: Samples) -> dict[str, dict[str, Any]]:
        return {name: estimate(rows) for name, rows in samples.items()}

    def places(self, policies: Floats, start_values: Floats) -> Floats:
        return places_in_game(self._game, policies)

    def notes(self, runs: Records) -> list[str]:
        return self._policies.notes()
