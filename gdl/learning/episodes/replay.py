"""Take each subject's own history through a rule, for the probability that it gave each of their choices."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import GdlError
from gdl.jit.intrinsics import window
from gdl.jit.kernels import Kernel, reached
from gdl.learning.episodes.games import GameLearner, StrategyLearner
from gdl.learning.episodes.histories import Histories
from gdl.learning.episodes.likelihoods import stating
from gdl.learning.episodes.minds import first_memory, first_run_memory, run_record
from gdl.learning.episodes.playing import states_probabilities
from gdl.learning.episodes.problems import NOT_REPLAYABLE
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.streams import COMMON_FIELDS, uniform
from gdl.learning.learner import Learner
from gdl.model.arrays import Floats, Ints
from gdl.model.plays import Plays

RUN = np.dtype(COMMON_FIELDS)


class Replay:
    """Made once for a learner's class and some plays, and then asked about that learner with any options.

    Each subject has their own memory and `run`, which start as in the game of their first move and carry over to other
    treatments. New numbers compile nothing, and several threads may ask at once.
    """

    def __init__(self, learner: Learner, plays: Plays, debug: bool = False) -> None:
        if not isinstance(learner, GameLearner):
            raise _refusal(learner, "it is no rule that learns by playing a game tree", "choose another learner")
        self._plays, self._debug = plays, debug
        self._layouts = [learner._layout(game) for game in plays.games]
        self._rules = learner._mind(plays.games[0], debug).rules
        _require_replayable(learner, self._rules, plays)
        self._histories = Histories(plays, self._layouts)
        self._kernel = Kernel(_replay, forceinline=True).bind(
            update=self._rules.kernels()["update"], **stating(self._rules)
        )
        self._read = [name for name in self._rules.settings if name in self._rules.named]
        self._widest = int(self._histories.cases["width"].max(initial=0))
        self._opt_types: dict[tuple[type, ...], np.dtype[np.void]] = {}
        self._compiled: dict[tuple[Any, ...], Callable[..., None]] = {}
        self._latest: tuple[list[Floats], Floats] | None = None

    def log_probabilities(self, learner: GameLearner) -> Floats:
        """For each of `plays.moves`, the logarithm of its probability; NaN where the memory allowed no choice."""
        return self._run(learner, np.zeros(0, np.int64), np.zeros(self._widest))

    def probabilities(self, learner: GameLearner) -> tuple[Ints, Floats]:
        """`start` and `flat`: the probabilities of all the actions at move `m` are `flat[start[m] : start[m + 1]]`."""
        start, places = self._spread
        flat = np.zeros(start[-1])
        self._run(learner, start, flat)
        return start, flat[places]

    @cached_property
    def _spread(self) -> tuple[Ints, Ints]:
        return self._histories.spread()

    def _run(self, learner: GameLearner, start: Ints, flat: Floats) -> Floats:
        histories, logs = self._histories, np.empty(len(self._histories.case))
        paid, opts = self._paid(learner), self._opts(learner)
        for treatment, moves in histories.moves.items():
            layout = self._layouts[treatment]
            first, runs = first_memory(learner, layout), _runs(learner, first_run_memory(learner, layout))
            arguments = moves, histories.cases, paid, opts, first, np.empty_like(first), runs, logs, start, flat
            types = opts.dtype, first.dtype, runs.dtype
            if (call := self._compiled.get(types)) is None:
                rules = learner._mind(layout.model, self._debug).rules
                call = self._compiled[types] = rules.runnable(self._kernel, arguments)
            try:
                call(*arguments)
            except GdlError:
                raise
            except Exception as error:
                raise self._rules.blame(error) from error
        return logs

    def _paid(self, learner: GameLearner) -> Floats:
        """Worked out anew only if the options change the payoffs."""
        payoffs, latest = [learner.payoffs(game) for game in self._plays.games], self._latest
        if latest and all(new is old or np.array_equal(new, old) for new, old in zip(payoffs, latest[0], strict=True)):
            return latest[1]
        treatments = zip(self._histories.treatments, payoffs, strict=True)
        paid = np.concatenate([cases.paid(own, self._rules.asks_forgone) for cases, own in treatments])
        paid.setflags(write=False)
        self._latest = payoffs, paid
        return paid

    def _opts(self, learner: GameLearner) -> Any:
        """The `opt` of each treatment."""
        settings = [learner.settings(game) for game in self._plays.games]
        types = tuple(type(each[name]) for each in settings for name in self._read)
        if (dtype := self._opt_types.get(types)) is None:
            each_type = (attrs.evolve(self._rules, settings=each).opt().dtype for each in settings)
            dtype = self._opt_types[types] = np.result_type(*each_type)
        names = dtype.names or ()
        return np.array([tuple(map(each.get, names)) for each in settings], dtype)


def _runs(learner: GameLearner, kept: Mapping[str, Any]) -> Any:
    """A subject's first `run`, and room for the current one."""
    runs = np.zeros(2, run_record(RUN, [(learner, kept)]) if kept else RUN)
    for name, value in kept.items():
        runs[name] = value
    return runs


def _refusal(learner: Learner, cause: str, fix: str, span: Any = None) -> GdlError:
    return NOT_REPLAYABLE.error(span, f"{type(learner).__name__} cannot be fitted, since {cause}", fix)


def _require_replayable(learner: GameLearner, rules: Rules, plays: Plays) -> None:
    if not states_probabilities(rules):
        fix = "add the rule `probabilities(actions, into, opt)`, or play by `weight` or `log_weight`"
        raise _refusal(learner, "its `choose` does not state its probabilities", fix, rules.place("choose"))
    for name in "update", "probabilities":
        if uniform in reached(rules.functions.get(name)):
            cause = f"its `{name}` draws random numbers, which the data do not show"
            raise _refusal(learner, cause, "draw only in `choose`", rules.place(name))
    if not plays.has_groups:
        raise _refusal(learner, "the data do not say who played whom, and so what a move paid", "add a column `group`")
    if isinstance(learner, StrategyLearner) and not _shows_strategies(plays):
        cause = "it chooses whole strategies, and a play of this game shows only a part of them"
        raise _refusal(learner, cause, "fit a rule over actions; strategies show only in one simultaneous move")


def _shows_strategies(plays: Plays) -> bool:
    """Whether no player has two information sets, and every play passes each set once."""
    if any(len(np.unique(game.infoset_player)) < len(game.points) for game in plays.games):
        return False
    moves, sets = plays.moves, np.array([len(game.points) for game in plays.games])
    infoset = plays.gather([game.choice_point for game in plays.games], moves.play, moves.choice)
    passed = np.unique(moves.play.astype(np.int64) * sets.max() + infoset)
    return bool(len(passed) == len(infoset) == sets[plays.treatment].sum())


# Bound for each learner.
update: Any = None
log_probability: Any = None
fill_probabilities: Any = None


def _replay(
    moves: Any,
    cases: Any,
    paid: Floats,
    opts: Any,
    first: Any,
    memory: Any,
    runs: Any,
    logs: Floats,
    start: Ints,
    flat: Floats,
) -> None:
    """Fill in `logs`. With a `start`, also `flat`, which is otherwise room for one decision's probabilities."""
    begin, run = 0, runs[1]
    while begin < len(moves):
        subject, played = moves[begin].subject, moves[begin].played
        if begin == 0 or moves[begin - 1].subject != subject:
            runs[1] = runs[0]
            for record in range(len(first)):
                memory[record] = first[record]
        run.played = played
        # A subject makes all the moves of a play before learning from any.
        end = begin
        while end < len(moves) and moves[end].subject == subject and moves[end].played == played:
            number, case = moves[end].number, cases[moves[end].case]
            actions, opt = window(memory, case.record, case.width), opts[case.treatment]
            into = window(flat, start[number] if len(start) else 0, case.width)
            logs[number] = log_probability(actions, case.chosen, into, opt, run)
            if len(start):
                fill_probabilities(actions, into, opt, run)
            end += 1
        for move in range(begin, end):
            case = cases[moves[move].case]
            actions, forgone = window(memory, case.record, case.width), window(paid, case.place, case.width)
            update(actions, case.chosen, forgone[case.chosen], opts[case.treatment], run, memory, case.player, forgone)
        begin = end
