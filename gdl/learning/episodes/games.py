"""The bases of learners that play a game again and again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np

from gdl import analysis
from gdl.diagnostics import Diagnostic
from gdl.learning.episodes import action_loop, strategy_loop
from gdl.learning.episodes.action_loop import MOST_PLAYERS, PlayTree, TreeSizes
from gdl.learning.episodes.base import EpisodeLearner
from gdl.learning.episodes.curves import estimate
from gdl.learning.episodes.forgone import moves_of
from gdl.learning.episodes.groups import places_in_game
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.mixtures import Mixtures
from gdl.learning.episodes.playing import Playing, states_probabilities
from gdl.learning.episodes.problems import BAD_RULE, NO_FORGONE, TOO_MANY_PLAYERS
from gdl.learning.episodes.rules import Rules, missing_rule, rule_of
from gdl.learning.episodes.sampling import by_log_weight, by_weight, shares
from gdl.learning.episodes.signatures import GAME_RULES
from gdl.learning.episodes.strategies import Strategies
from gdl.learning.episodes.study import Records, Samples, Scorer
from gdl.learning.episodes.training import Loop
from gdl.learning.episodes.uncompilable import definition
from gdl.model import properties
from gdl.model.arrays import Floats
from gdl.model.game import GameTree

FEWEST_FOR_URNS = 16
"""Among fewer strategies, a scan is quicker."""


@attrs.frozen
class GameLearner(EpisodeLearner):
    """Its static methods are `update(actions, chosen, payoff, opt)` and, if it likes, `choose`,
    `probabilities` and `leap`.
    """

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

    def policy_weights(self, layout: Layout, memory: Records, playing: Floats) -> Floats:
        """Runs × records, whose proportions are the result's `policy`. `playing` has those of the next episode."""
        return playing

    def workspace(self, tree: PlayTree) -> Any:
        """An array, or a named tuple of them, for `leap`, of which each thread gets a copy."""
        return np.zeros(0)

    def _rules(self, rules: Callable[..., Rules]) -> Rules:
        update = rule_of(self, "update")
        if update is None:
            raise missing_rule(self)
        choose = rule_of(self, "choose")
        leap = self._promises("leap") and rule_of(self, "leap")
        functions = {"update": update, "leap": leap or action_loop.never_leap}
        if choose and self._states_probabilities():
            functions["probabilities"] = rule_of(self, "probabilities")
        if choose:
            return rules(None, choose=choose, **functions)
        if stated := rule_of(self, "probabilities"):
            message = f"{type(self).__name__} has `probabilities`, but no `choose` that draws by them"
            raise BAD_RULE.error(definition(stated), message, "add `choose`, or keep the probabilities in `weight`")
        if "log_weight" in self.memory:
            return rules("log_weight", choose=by_log_weight, **functions)
        return rules("weight", choose=by_weight, **functions)

    def _states_probabilities(self) -> bool:
        """A base class's `probabilities` are not those of a subclass's own `choose`."""
        nearest = next(vars(kind) for kind in type(self).__mro__ if vars(kind).keys() & {"choose", "probabilities"})
        return bool(nearest.get("probabilities"))

    def _promises(self, name: str) -> bool:
        """A base class's shortcut holds for its own rule, and not for the one that a subclass puts in its place."""
        for kind in type(self).__mro__:
            if vars(kind).keys() & {name, "update", "choose"}:
                return bool(vars(kind).get(name))
        return False

    def _tree_loop(self, game: GameTree, tree: PlayTree, rules: Rules) -> Loop:
        sizes = TreeSizes(tree.nodes)
        moves = moves_of(tree, game) if rules.asks_forgone else None
        scratch = partial(action_loop.new_scratch, tree, sizes.depth, self.workspace(tree), moves)
        kernel = action_loop.bound(sizes, rules, self._promises("only_raises_chosen"))
        return Loop(kernel, rules, tree, action_loop.RUN, scratch, rules.opt(), sizes.steps)


@attrs.frozen
class ActionLearner(GameLearner):
    """A rule over the actions of each information set. After an episode, `update` is called for each move made."""

    def _prepare(self, layout: Layout, rules: Callable[..., Rules]) -> tuple[Loop, Scorer]:
        tree = action_loop.tree_of(layout.model, self.payoffs(layout.model))
        loop = self._tree_loop(layout.model, tree, self._rules(rules))
        return loop, GameScorer(layout, loop, self.policy_weights)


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
        normal_form = layout.as_tree(payoffs)
        by_urn = own.decisive == "weight" and self._promises("only_raises_chosen") and not own.asks_forgone
        if own.asks_forgone and (not normal_form or (layout.model.node_infoset == GameTree.CHANCE).any()):
            cause = "has chance moves" if normal_form else "has too many strategies to write out its normal form"
            message = f"a rule over strategies cannot be given `forgone` here, since the game {cause}"
            raise NO_FORGONE.error(own.place("update"), message, "make it a rule over actions, a gdl.ActionLearner")
        if normal_form and not (by_urn and layout.size >= FEWEST_FOR_URNS):
            loop = self._tree_loop(layout.model, normal_form, own)
        else:
            tree = normal_form or action_loop.tree_of(layout.model, payoffs)
            kernel = strategy_loop.bound(own, by_urn, bool(normal_form))
            scratch = partial(strategy_loop.new_scratch, layout, self.workspace(tree) if normal_form else np.zeros(0))
            steps = TreeSizes(tree.nodes).mean_depth + (len(layout.model.players) if by_urn else layout.size / 4)
            world = strategy_loop.world_of(layout, tree)
            loop = Loop(kernel, own, world, action_loop.RUN, scratch, own.opt(), steps)
        return loop, GameScorer(layout, loop, self.policy_weights)


class GameScorer:
    """The policy is the weights in proportion. A rule that has `choose` and no `probabilities` is asked many times."""

    allowance: ClassVar[float] = 2e7
    tolerance: ClassVar[float] = 0.2

    def __init__(self, layout: Layout, loop: Loop, policy_weights: Callable[[Layout, Records, Floats], Floats]) -> None:
        self._policy_weights = policy_weights
        self._layout, self._playing, self._game = layout, Playing(layout, loop.rules, loop.opt), layout.model
        self._recalls = properties.perfect_recall.holds(self._game)
        self._mixtures = Mixtures(layout) if isinstance(layout, Strategies) and not self._recalls else None
        solved = properties.perfect_information.holds(self._game) and analysis.subgame_perfect(self._game)
        self._equilibrium = solved if solved and solved.unique else None
        self._draws = 0 if states_probabilities(loop.rules) else max(32, min(1024, 10**5 // max(layout.size, 1)))

    def steps(self, runs: int) -> float:
        return float(runs * (self._game.payoffs.size + self._layout.size * (1 + self._draws)))

    def policies(self, memory: Records, runs: Records) -> Floats:
        return shares(self._game.choice_start, self._layout.by_choice(self._weights(memory, runs)))

    def _weights(self, memory: Records, runs: Records) -> Floats:
        playing = self._playing.tally(memory, runs, self._draws) if self._draws else self._playing.stated(memory, runs)
        return self._policy_weights(self._layout, memory, playing)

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
