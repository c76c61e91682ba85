"""The bases of learners that play a game again and again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, ClassVar

import attrs
import numpy as np

from gdl import analysis
from gdl.diagnostics import Diagnostic
from gdl.jit.intrinsics import window
from gdl.jit.kernels import Kernel
from gdl.learning.episodes import action_loop, health, strategy_loop
from gdl.learning.episodes.action_loop import MOST_PLAYERS, PlayTree, TreeSizes
from gdl.learning.episodes.base import EpisodeLearner
from gdl.learning.episodes.curves import estimate
from gdl.learning.episodes.groups import places_in_game
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.mixtures import Mixtures
from gdl.learning.episodes.problems import TOO_MANY_PLAYERS
from gdl.learning.episodes.rules import Rules, missing_rule, rule_of
from gdl.learning.episodes.sampling import by_weight, shares
from gdl.learning.episodes.signatures import GAME_RULES
from gdl.learning.episodes.strategies import Strategies
from gdl.learning.episodes.study import Records, Samples, Scorer
from gdl.learning.episodes.training import Loop
from gdl.model import properties
from gdl.model.arrays import Floats, Ints
from gdl.model.game import GameTree

FEWEST_FOR_URNS = 16
"""Among fewer strategies, a scan is quicker."""


@attrs.frozen
class GameLearner(EpisodeLearner):
    """Its static methods are `update(actions, chosen, payoff, opt)` and, if it likes, `choose` and `leap`."""

    accepts = GameTree
    memory = {"weight": 1.0}
    only_raises_chosen: ClassVar[bool] = False
    """Promise that `update` lowers no weight and changes only the chosen one. Draws are then quicker."""
    _default_runs = 100
    _signatures = GAME_RULES

    def check(self, model: GameTree) -> Iterator[Diagnostic]:
        if len(model.players) > MOST_PLAYERS:
            message = f"the game has {len(model.players):,} players, and the limit is {MOST_PLAYERS:,}"
            yield TOO_MANY_PLAYERS.at(model.span, message, "use fewer players")
        yield from super().check(model)

    def payoffs(self, game: GameTree) -> Floats:
        """Nodes × players: what `update` is told that each end pays. Results stay in the game's own units."""
        return game.payoffs

    def workspace(self, tree: PlayTree) -> Any:
        """An array, or a named tuple of them, for `leap`, of which each thread gets a copy."""
        return np.zeros(0)

    def _rules(self, rules: Callable[..., Rules]) -> Rules:
        update = rule_of(self, "update")
        if update is None:
            raise missing_rule(self)
        choose = rule_of(self, "choose")
        leap = self._promises("leap") and rule_of(self, "leap")
        decisive = None if choose else "weight"
        return rules(decisive, update=update, choose=choose or by_weight, leap=leap or action_loop.never_leap)

    def _promises(self, name: str) -> bool:
        """A base class's shortcut holds for its own rule, and not for the one that a subclass puts in its place."""
        for kind in type(self).__mro__:
            if vars(kind).keys() & {name, "update", "choose"}:
                return bool(vars(kind).get(name))
        return False

    def _tree_loop(self, tree: PlayTree, rules: Rules) -> Loop:
        sizes = TreeSizes(tree.nodes)
        scratch = partial(action_loop.new_scratch, sizes.depth, self.workspace(tree))
        kernel = action_loop.bound(sizes, rules, self._promises("only_raises_chosen"))
        return Loop(kernel, rules, tree, action_loop.RUN, scratch, rules.opt(), sizes.steps)


@attrs.frozen
class ActionLearner(GameLearner):
    """A rule over the actions of each information set. After an episode, `update` is called for each move made."""

    def _prepare(self, layout: Layout, rules: Callable[..., Rules]) -> tuple[Loop, Scorer]:
        tree = action_loop.tree_of(layout.model, self.payoffs(layout.model))
        loop = self._tree_loop(tree, self._rules(rules))
        return loop, GameScorer(layout, loop)


@attrs.frozen
class StrategyLearner(GameLearner):
    """A rule over each player's reduced strategies. After an episode, `update` is called for every player."""

    def check(self, model: GameTree) -> Iterator[Diagnostic]:
        yield from Strategies(model).refusals()
        yield from super().check(model)

    def _layout(self, model: GameTree) -> Strategies:
        return Strategies(model)

    def _prepare(self, layout: Any, rules: Callable[..., Rules]) -> tuple[Loop, Scorer]:
        payoffs, own = self.payoffs(layout.model), self._rules(rules)
        normal_form, by_urn = layout.as_tree(payoffs), bool(own.decisive) and self._promises("only_raises_chosen")
        if normal_form and not (by_urn and layout.size >= FEWEST_FOR_URNS):
            loop = self._tree_loop(normal_form, own)
        else:
            tree = normal_form or action_loop.tree_of(layout.model, payoffs)
            kernel = strategy_loop.bound(own, by_urn, bool(normal_form))
            scratch = partial(strategy_loop.new_scratch, layout, self.workspace(tree) if normal_form else np.zeros(0))
            steps = TreeSizes(tree.nodes).mean_depth + (len(layout.model.players) if by_urn else layout.size / 4)
            world = strategy_loop.world_of(layout, tree)
            loop = Loop(kernel, own, world, action_loop.RUN, scratch, own.opt(), steps)
        return loop, GameScorer(layout, loop)


class GameScorer:
    """The policy is the weights in proportion. A rule with its own `choose` is asked many times instead."""

    allowance: ClassVar[float] = 2e7
    tolerance: ClassVar[float] = 0.2

    def __init__(self, layout: Layout, loop: Loop) -> None:
        self._layout, self._loop, self._game = layout, loop, layout.model
        self._recalls = properties.perfect_recall.holds(self._game)
        self._mixtures = Mixtures(layout) if isinstance(layout, Strategies) and not self._recalls else None
        solved = properties.perfect_information.holds(self._game) and analysis.subgame_perfect(self._game)
        self._equilibrium = solved if solved and solved.unique else None
        self._draws = 0 if loop.rules.decisive else max(32, min(1024, 10**5 // max(layout.size, 1)))

    def steps(self, runs: int) -> float:
        return float(runs * (self._game.payoffs.size + self._layout.size * (1 + self._draws)))

    def policies(self, memory: Records, runs: Records) -> Floats:
        return shares(self._game.choice_start, self._layout.by_choice(self._weights(memory, runs)))

    def _weights(self, memory: Records, runs: Records) -> Floats:
        return self._tally(memory, runs) if self._draws else memory["weight"]

    def _tally(self, memory: Records, runs: Records) -> Floats:
        # Copies, so that being measured changes no run; and a stream apart from the one that it will play with.
        runs, tallies = runs.copy(), np.zeros(memory.shape)
        runs["stream"] = ~runs["stream"]
        start = self._layout.start.astype(np.int64)
        arguments = start, memory.flatten(), runs, self._draws, tallies, self._loop.opt
        if (record := self._loop.rules.runnable(self._asking, arguments)(*arguments)) >= 0:
            raise health.bad_choice(self._layout, self._loop.rules, record)
        return tallies

    @cached_property
    def _asking(self) -> Kernel[Any]:
        return Kernel(_ask).bind(**self._loop.rules.kernels())

    def scores(self, memory: Records, runs: Records, policies: Floats, final: bool) -> Samples:
        game, equilibrium, scores = self._game, self._equilibrium, {}
        if equilibrium:
            scores["spe_path_probability"] = analysis.spe_path_probability(game, equilibrium, policies)
        if self._recalls:
            scores["nash_conv"] = analysis.nash_conv(game, policies)
        if final and self._mixtures:
            mixed = shares(self._layout.start, self._weights(memory, runs))
            scores["start_value"] = self._mixtures.expected_payoffs(mixed)
        elif final:
            scores["start_value"] = analysis.expected_payoffs(game, policies)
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
        notes = [f"Each run's policy is estimated from {self._draws:,} draws."] if self._draws else []
        if self._mixtures:
            notes.append("The start value is what the strategies earn. Recall is imperfect, so the policy may not.")
        return notes


choose: Any = None  # bound for each learner


def _ask(start: Ints, memory: Any, runs: Any, draws: int, tallies: Floats, opt: Any) -> int:
    """Count what `choose` answers. Returns the first record of a menu where it answered wrongly, else -1."""
    for number in range(len(runs)):
        for menu in range(len(start) - 1):
            actions = window(memory, number * start[-1] + start[menu], start[menu + 1] - start[menu])
            for _ in range(draws):
                chosen = choose(actions, runs[number], opt)
                if not 0 <= chosen < len(actions):
                    return int(start[menu])
                tallies[number, start[menu] + chosen] += 1
    return -1
