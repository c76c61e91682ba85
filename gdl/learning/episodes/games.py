"""The bases of learners that play a game again and again."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic
from gdl.learning.episodes import action_loop, room_loop, strategy_loop
from gdl.learning.episodes.action_loop import MOST_PLAYERS, PlayTree, TreeSizes
from gdl.learning.episodes.base import EpisodeLearner, first_seats, seat_record
from gdl.learning.episodes.forgone import moves_of
from gdl.learning.episodes.game_scores import GameScorer, Policies, PooledPolicies
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.minds import Mind
from gdl.learning.episodes.problems import BAD_RULE, NO_FORGONE, TOO_MANY_PLAYERS
from gdl.learning.episodes.room import Room, parts_of
from gdl.learning.episodes.rules import Rules, missing_rule, rule_of
from gdl.learning.episodes.sampling import by_log_weight, by_weight
from gdl.learning.episodes.setups import Setup, is_watched
from gdl.learning.episodes.signatures import GAME_RULES
from gdl.learning.episodes.strategies import Strategies
from gdl.learning.episodes.training import Loop, Records
from gdl.learning.episodes.uncompilable import definition
from gdl.learning.episodes.watching import TreeWatcher
from gdl.learning.learner import Context
from gdl.learning.lineup import Role, movers_of
from gdl.model.arrays import Floats, Ints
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

    def honours(self, model: GameTree) -> Collection[str]:
        return "subjects", "every", "log"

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
        functions: dict[str, Any] = {"update": update, "leap": leap or action_loop.never_leap}
        if choose and self._states_probabilities():
            functions["probabilities"] = rule_of(self, "probabilities")
        if choose:
            return rules(None, choose=choose, **functions)
        if stated := rule_of(self, "probabilities"):
            message = f"{type(self).__name__} has `probabilities`, but no `choose` that draws by them"
            raise BAD_RULE.error(definition(stated), message, "add `choose`, or keep the probabilities in `weight`")
        if "log_weight" in self.memory and "weight" not in self.memory:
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

    def _setup(self, roles: Sequence[Role], model: GameTree, context: Context) -> Setup:
        tables = (context.subjects or 1) if context.matching == "random" else 1
        if len(roles) > 1:
            return self._in_room(
                [(each.learner._mind(model, context.debug, each.players), each.players) for each in roles],
                tables,
                context,
            )
        mind, movers = self._mind(model, context.debug), tuple(movers_of(model))
        if movers and (tables > 1 or (mind.is_personal and (roles or context.subjects))):
            return self._in_room([(mind, movers)], tables, context)
        rules = mind.rules
        if is_watched(context):
            rules = attrs.evolve(rules, functions={**rules.functions, "leap": action_loop.never_leap})
        loop, origin = self._loop(mind.layout, rules)
        return Setup(
            model=model,
            loop=loop,
            scorer=GameScorer(model, Policies(mind)),
            reader=mind,
            first=mind.first,
            seats=first_seats(mind, loop, context),
            watcher=TreeWatcher(model, origin),
            default_runs=self._default_runs,
            typical_steps=loop.steps,
        )

    def _in_room(self, roles: Sequence[tuple[Mind, tuple[int, ...]]], tables: int, context: Context) -> Setup:
        game = roles[0][0].layout.model
        room = Room(game, parts_of(roles), tables)
        loop = room_loop.loop_of(room)
        return Setup(
            model=game,
            loop=loop,
            scorer=GameScorer(game, PooledPolicies(room)),
            reader=room,
            first=room.first,
            seats=room.first_seats(seat_record(loop.run.descr, room.minds, context)),
            tables=tables,
            watcher=TreeWatcher(game),
            default_runs=self._default_runs,
            typical_steps=loop.steps / tables,
        )

    @abstractmethod
    def _loop(self, layout: Any, rules: Rules) -> tuple[Loop, Callable[[], Ints] | None]:
        """For playing alone. If its tree is not the game's own, also the `origin` of a `TreeWatcher`."""

    def _tree_loop(self, game: GameTree, tree: PlayTree, rules: Rules) -> Loop:
        sizes = TreeSizes(tree.nodes)
        moves = moves_of(tree, game) if rules.asks_forgone else None
        scratch = partial(action_loop.new_scratch, tree, sizes.depth, self.workspace(tree), moves)
        kernel = action_loop.bound(sizes, rules, self._promises("only_raises_chosen"))
        return Loop(kernel, rules, tree, action_loop.RUN, scratch, rules.opt(), sizes.steps)


@attrs.frozen
class ActionLearner(GameLearner):
    """A rule over the actions of each information set. After an episode, `update` is called for each move made."""

    def _loop(self, layout: Layout, rules: Rules) -> tuple[Loop, None]:
        tree = action_loop.tree_of(layout.model, self.payoffs(layout.model))
        return self._tree_loop(layout.model, tree, rules), None


@attrs.frozen
class StrategyLearner(GameLearner):
    """A rule over each player's reduced strategies. After an episode, `update` is called for every player."""

    def check(self, model: GameTree) -> Iterator[Diagnostic]:
        yield from Strategies(model).refusals()
        yield from super().check(model)

    def _layout(self, model: GameTree) -> Strategies:
        return Strategies(model)

    def _loop(self, layout: Any, own: Rules) -> tuple[Loop, Callable[[], Ints] | None]:
        payoffs = self.payoffs(layout.model)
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
        return loop, partial(_origin, layout) if normal_form else None


def _origin(layout: Any) -> Ints:
    """The game's end for each end of its normal form, which is found by letting each end pay its own number."""
    return np.asarray(layout.as_tree(np.arange(layout.model.node_count)[:, None]).payoffs[:, 0], np.int64)
