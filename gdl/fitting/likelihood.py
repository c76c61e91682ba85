"""How likely a learner finds the choices in some plays, as a function of its options."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import attrs
import numpy as np

from gdl.fitting.candidates import key_of
from gdl.fitting.problems import NO_PREDICTION
from gdl.learning.episodes.games import GameLearner
from gdl.learning.episodes.replay import Replay
from gdl.learning.learner import Learner
from gdl.learning.lineup import Lineup
from gdl.model.arrays import Bools, Floats, Ints, items_of, starts_of
from gdl.model.plays import Plays

MOST_EXPLORED = 20_000
"""About how many observations the starts are explored on, if there are more than twice as many."""
_FEWEST_SUBJECTS = 20


@attrs.frozen(eq=False)
class Observations:
    """The moves that count. The others are replayed too, since subjects learn from them.

    Sets and choices are numbered through the games of all treatments, one game after another.
    """

    plays: Plays
    counts: Bools
    """For each of `plays.moves`, whether it is an observation."""

    @classmethod
    def of(cls, plays: Plays) -> Observations:
        """A move with one action is no observation."""
        widths = [np.diff(game.choice_start)[game.choice_point] for game in plays.games]
        return cls(plays, plays.gather(widths, plays.moves.play, plays.moves.choice) > 1)

    def __len__(self) -> int:
        return len(self.moves)

    @cached_property
    def moves(self) -> Ints:
        return np.flatnonzero(self.counts)

    @cached_property
    def first_choice(self) -> Ints:
        """The number of each game's first choice."""
        return starts_of([len(game.choice_label) for game in self.plays.games])

    @cached_property
    def choice_start(self) -> Ints:
        """Each set's first choice, and then the number of choices."""
        return starts_of(np.concatenate([np.diff(game.choice_start) for game in self.plays.games]))

    @cached_property
    def move_choice(self) -> Ints:
        """For every move, counted or not, the choice that was made."""
        plays = self.plays
        return np.asarray(self.first_choice[plays.treatment[plays.moves.play]] + plays.moves.choice)

    @cached_property
    def move_set(self) -> Ints:
        """For every move, the set at which it was made."""
        return np.searchsorted(self.choice_start, self.move_choice, "right") - 1

    @cached_property
    def widths(self) -> Ints:
        """For every move, how many actions were on offer."""
        return np.diff(self.choice_start)[self.move_set]

    @cached_property
    def on_offer(self) -> Ints:
        """The choices on offer at every move, one move after another."""
        return items_of(self.choice_start, self.move_set)

    @property
    def random_log_likelihood(self) -> float:
        return -float(np.log(self.widths[self.moves]).sum())

    def sample(self) -> Observations:
        """Those of some subjects, spread over the data; or if subjects are few, of their first rounds."""
        if len(self) <= 2 * MOST_EXPLORED:
            return self
        plays, moves = self.plays, self.plays.moves
        subjects = np.unique(moves.subject[self.moves])
        count = max(len(subjects) * MOST_EXPLORED // len(self), _FEWEST_SUBJECTS)
        # At random, since every nth subject may have the same role.
        chosen = np.random.default_rng(0).permutation(subjects)[:count]
        counts = self.counts & np.isin(moves.subject, chosen)
        rounds = np.sort(plays.round[moves.play[counts]])
        kept = np.isin(plays.seats, chosen).any(axis=1) & (plays.round <= rounds[: 2 * MOST_EXPLORED][-1])
        return Observations(plays.select(kept), counts[kept[moves.play]])


class Predictor(Protocol):
    """What a learner, with any options, expects at each move of some plays."""

    def log_probabilities(self, learner: Any) -> Floats:
        """Of the choice that was made."""

    def probabilities(self, learner: Any) -> tuple[Ints, Floats]:
        """Where each move's start, and those of the choices on offer, one move after another."""


@attrs.frozen(eq=False)
class _Unchanging:
    """A learner that predicts the same play in every round, by `Learner.predictor`."""

    observations: Observations
    by_game: list[Callable[[Any], Floats]]

    def log_probabilities(self, learner: Learner) -> Floats:
        return self._by_choice(learner)[self.observations.move_choice]

    def probabilities(self, learner: Learner) -> tuple[Ints, Floats]:
        observed = self.observations
        return starts_of(observed.widths), np.exp(self._by_choice(learner))[observed.on_offer]

    def _by_choice(self, learner: Learner) -> Floats:
        logs = [np.asarray(predict(learner), float) for predict in self.by_game]
        for game, each in zip(self.observations.plays.games, logs, strict=True):
            is_policy = each.shape == game.choice_label.shape
            if not (is_policy and (abs(np.bincount(game.choice_point, np.exp(each)) - 1) < 1e-5).all()):
                message = f"the `predictor` of {type(learner).__name__} does not give the logarithms of a policy"
                raise NO_PREDICTION.error(None, message, "give a log-probability for each choice of the game")
        return np.concatenate(logs)


@attrs.frozen(eq=False)
class _ByPlayer:
    """A lineup. Each move is predicted by its mover's rule."""

    observations: Observations
    parts: dict[str, tuple[Predictor, Bools]]
    """By its key in the lineup, each rule's predictor and which moves are its own."""

    @classmethod
    def of(cls, lineup: Lineup, observations: Observations) -> _ByPlayer:
        games, parts = observations.plays.games, {}
        for key, (name, rule) in lineup.rules.items():
            follows = [np.array([key_of(lineup.rules, player) == key for player in game.players]) for game in games]
            sets = np.concatenate([each[game.infoset_player] for each, game in zip(follows, games, strict=True)])
            if sets.any():
                parts[key] = Likelihood.of(name, rule, observations).predictor, sets[observations.move_set]
        return cls(observations, parts)

    def log_probabilities(self, lineup: Lineup) -> Floats:
        logs = np.empty(len(self.observations.move_set))
        for key, (predictor, own) in self.parts.items():
            np.copyto(logs, predictor.log_probabilities(lineup.rules[key][1]), where=own)
        return logs

    def probabilities(self, lineup: Lineup) -> tuple[Ints, Floats]:
        widths = self.observations.widths
        flat = np.empty(widths.sum())
        for key, (predictor, own) in self.parts.items():
            np.copyto(flat, predictor.probabilities(lineup.rules[key][1])[1], where=np.repeat(own, widths))
        return starts_of(widths), flat


@attrs.frozen(eq=False)
class Likelihood:
    observations: Observations
    predictor: Predictor

    @classmethod
    def of(cls, name: str, learner: Learner, observations: Observations) -> Likelihood:
        if isinstance(learner, Lineup):
            return cls(observations, _ByPlayer.of(learner, observations))
        by_game = [learner.predictor(game) for game in observations.plays.games]
        if None not in by_game:
            return cls(observations, _Unchanging(observations, list(filter(None, by_game))))
        if isinstance(learner, GameLearner):
            return cls(observations, Replay(learner, observations.plays))
        fix = "fit a rule that learns from episodes, or a learner that has a `predictor`"
        raise NO_PREDICTION.error(None, f"{name} does not say how likely each choice is", fix)

    def __call__(self, learner: Learner) -> Floats:
        """The log-probability of each observation."""
        logs, observed = self.predictor.log_probabilities(learner), self.observations
        return logs if len(observed) == len(logs) else logs[observed.moves]
