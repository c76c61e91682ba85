"""The learner `rollout`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from numbers import Real
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

import gdl

Array = NDArray[Any]

OPTIMAL = "optimal"
EPISODES = 1_000
# The most episodes that are given step by step, listed in the JSON, and kept in `each_run`.
FEW, LISTED, KEPT = 10, 100_000, 10_000_000
SHOWN_STEPS = 30
TRACED_STEPS = 10_000
NEGLIGIBLE = 1e-9
"""A discounted episode is cut once its rewards count for less than this share."""
MOST_STEPS = 10_000_000
ENDLESS_STEPS = 1_000
AVERAGED_STEPS = 10_000
CUT_SHORT = gdl.Problem(
    "CTL001", "cut-short", "Episodes were cut while they could still earn rewards.", severity="warning"
)


def _as_given(policy: Any) -> Any:
    """Since its default is text, a dict or an array would be made text too."""
    return policy


@attrs.frozen
class Rollout(gdl.Learner):
    """Sample episodes under a policy, and average their discounted returns."""

    criteria = (*gdl.Learner.criteria, "final", "average")
    amounts = ("return", "returns", "reward", "reward_per_step")
    source = "Sutton and Barto, Reinforcement Learning: An Introduction (2018), section 5.1"
    random = True

    policy: Any = gdl.option(
        OPTIMAL, "The policy to follow: its name, `optimal`, `uniform` or a learner", kind=_as_given
    )
    steps: int | str = gdl.option("auto", "The most steps in an episode", low=1, high=2**62, words=["auto"])

    def check(self, model: Any) -> Iterator[gdl.Diagnostic]:
        is_forgetful = isinstance(model, gdl.GameTree) and not gdl.properties.perfect_recall.holds(model)
        if (is_forgetful or isinstance(model, gdl.StochasticGame)) and self._wants_optimum(model):
            names = ", ".join([*model.policies, "uniform"])
            fix = f"give `-o policy=` one of: {names}, or a learner's name; in Python, also a result"
            yield gdl.analysis.BAD_POLICY.at(model.span, "this game has no one optimal policy to follow", fix)
        yield from super().check(model)

    def _wants_optimum(self, model: gdl.Model) -> bool:
        return isinstance(self.policy, str) and self.policy.strip() == OPTIMAL and OPTIMAL not in model.policies

    def honours(self, model: Any) -> Collection[str]:
        return ("subjects", "log") if isinstance(model, gdl.GameTree) else ()

    def run(self, model: Any, context: gdl.Context) -> gdl.Result:
        if isinstance(model, gdl.GameTree):
            return self._in_tree(model, context)
        policy, plan = self._behaviour(model, context)
        joint, used = _joint(model, policy)
        stops = _stops(joint, used)
        cap = self.steps if isinstance(self.steps, int) else _enough_steps(joint, used, stops)
        cap = min(cap, model.horizon or cap)
        episodes = (context.episodes or EPISODES) * (context.runs or 1)
        traced = min(cap, TRACED_STEPS + 1) if episodes <= FEW else 0

        sample = Sample(model, stops, keeps=episodes <= KEPT)
        with context.until_interrupted():
            for batch in gdl.follow(
                model, policy, context, episodes=episodes, steps=cap, plan=plan, stops=stops, traced=traced
            ):
                sample.add(batch)
                context.progress(sample.returns.count / episodes)
        if not sample.returns.count:
            raise KeyboardInterrupt

        each, to_horizon = sample.each(), cap == model.horizon
        cut = 0 if to_horizon or model.objective.average else sample.cut
        negligible = model.discount**cap <= NEGLIGIBLE
        extra: dict[str, Any] = {"unfinished": cut + sample.idle}
        if episodes <= LISTED:
            extra["returns"] = each["return"]
        if traced:
            extra["steps"] = sample.traces
        metrics = {"return": sample.returns.estimate(), "length": sample.lengths.estimate()}
        start_value, notes = sample.returns.mean, list(_notes(sample, cap, cut if negligible else 0))
        if model.objective.average:
            start_value, metrics["reward_per_step"] = start_value / cap, sample.returns.estimate(over=cap)
            notes.append(f"That is the mean over the first {cap:,} steps, which nears the long run as `steps` grows.")
        return gdl.Result(
            start_value=start_value,
            metrics=metrics,
            episodes=sample.returns.count,
            extra=extra,
            tables=list(_tables(model.objective, sample.traces, each)),
            notes=notes,
            warnings=(_cut_short(sample, cap),) if cut and not negligible else (),
            each_run=each,
            interrupted=context.interrupted,
        )

    def _in_tree(self, game: gdl.GameTree, context: gdl.Context) -> gdl.Result:
        policy = self._equilibrium(game, context) if self._wants_optimum(game) else self._behaviour(game, context)[0]
        rounds, groups = context.episodes or EPISODES, context.subjects or 1
        plays, returns, kept = rounds * groups * (context.runs or 1), Moments(), []
        with context.until_interrupted():
            for batch in gdl.follow_tree(game, policy, context, rounds=rounds):
                kept += [batch] if plays <= KEPT else []
                returns.add(game.payoffs[batch])
                context.progress(returns.count / plays)
        if not returns.count:
            raise KeyboardInterrupt
        ends = np.concatenate(kept) if kept else game.ends[:0]
        paid = game.payoffs[ends]
        rows = [[number, ", ".join(game.play(end)), *game.payoffs[end]] for number, end in enumerate(ends[:FEW], 1)]
        return gdl.Result(
            policy=gdl.ByChoice(game, policy),
            start_value=returns.mean,
            metrics={"return": returns.estimate()},
            episodes=returns.count if context.interrupted else rounds,
            runs=None if context.interrupted else context.runs,
            extra=({"returns": paid} if plays <= LISTED else {})
            | ({"subjects": groups, "matching": context.matching} if context.subjects else {}),
            tables=[gdl.Table(["episode", "play", *game.players], rows)] if plays <= FEW else [],
            notes=[f"Each role has {groups:,} subjects, and all play in each episode."] if groups > 1 else [],
            each_run={"return": paid} if kept else {},
            plays=gdl.as_plays(game, ends, context, rounds=rounds) if context.log else None,
            interrupted=context.interrupted,
        )

    def _equilibrium(self, game: gdl.GameTree, context: gdl.Context) -> Array:
        """The one that `gdl run` gives by default."""
        if gdl.properties.perfect_information.holds(game):
            return np.asarray(gdl.analysis.subgame_perfect(game).policy)
        solvers = [name for name, each in gdl.learners().items() if each.learner.last_resort]
        return gdl.analysis.read_policy(game, gdl.run(game, solvers[0], jobs=context.jobs))

    def _behaviour(self, mdp: Any, context: gdl.Context) -> tuple[Array, Array | None]:
        """A probability for each choice, and, if the policy changes with the stage, each stage's choices."""
        given = [name.strip() for name in self.policy.split(",")] if isinstance(self.policy, str) else self.policy
        if isinstance(given, list | tuple) and given and not isinstance(given[0], Real):
            given, *others = given
            if others:
                raise gdl.analysis.BAD_POLICY.error(None, "rollout follows one policy", "name just one")
        if isinstance(given, str) and given == OPTIMAL and OPTIMAL not in mdp.policies:
            best = gdl.analysis.optimal_values(mdp)
            return best.policy, best.stages.choices if best.stages else None
        if isinstance(given, str) and given not in (*mdp.policies, "uniform", ""):
            learner, *settings = given.split()
            if learner in gdl.learners():
                options = dict(setting.partition("=")[::2] for setting in settings)
                given = gdl.run(mdp, learner, seed=context.seed, jobs=context.jobs, options=options)
        return gdl.analysis.read_policy(mdp, given), None


@attrs.define
class Moments:
    """A mean and a sum of squared deviations, gathered batch by batch (Chan, Golub and LeVeque, 1979).

    In a game, each has a number for each player.
    """

    count: int = 0
    mean: Any = 0
    squares: Any = 0

    def add(self, numbers: Array) -> None:
        mean, total = numbers.mean(axis=0), self.count + len(numbers)
        step = mean - self.mean
        self.squares += ((numbers - mean) ** 2).sum(axis=0) + step * step * self.count * len(numbers) / total
        self.count, self.mean = total, self.mean + step * (len(numbers) / total)

    def estimate(self, over: int = 1) -> dict[str, Any]:
        error = np.sqrt(self.squares / (self.count - 1) / self.count) if self.count > 1 else self.mean * np.nan
        return {"mean": (self.mean / over).tolist(), "se": (error / over).tolist()}


@attrs.define
class Sample:
    """The episodes so far. One is `idle` if it stopped short of a terminal state with nothing more to earn."""

    mdp: gdl.MarkovModel
    stops: Array
    keeps: bool
    returns: Moments = attrs.Factory(Moments)
    lengths: Moments = attrs.Factory(Moments)
    cut: int = 0
    idle: int = 0
    traces: list[list[dict[str, Any]]] = attrs.Factory(list)
    _kept: list[tuple[Array, Array]] = attrs.Factory(list)

    def add(self, batch: gdl.Episodes) -> None:
        stopped = self.stops[batch.last_states]
        self.cut += int((~stopped).sum())
        self.idle += int((stopped & ~self.mdp.is_terminal[batch.last_states]).sum())
        if self.keeps:
            self._kept.append((batch.returns, batch.lengths))
        if batch.trails.size:
            for trail, length, last in zip(batch.trails, batch.lengths, batch.last_states, strict=True):
                self.traces.append(list(_steps(self.mdp, trail[:length], last)))
        self.lengths.add(batch.lengths)
        self.returns.add(batch.returns)

    def each(self) -> dict[str, Array]:
        if not self._kept:
            return {}
        returns, lengths = zip(*self._kept, strict=True)
        return {"return": np.concatenate(returns), "length": np.concatenate(lengths)}


def _joint(model: Any, policy: Array) -> tuple[gdl.Mdp, Array]:
    """An MDP whose choices are the joint actions, and pay wherever a player is paid; and those that are used."""
    if not model.players:
        return model, policy > 0
    joint = attrs.evolve(gdl.analysis.joint_mdp(model), branch_reward=abs(model.branch_reward).sum(axis=1))
    return joint, model.row_probability((policy > 0).astype(float)) > 0


def _stops(mdp: gdl.Mdp, used: Array) -> Array:
    """The states after which nothing more can happen, if only the choices that are `used` are taken."""
    if mdp.objective.is_finite:
        return mdp.is_terminal
    eventful = mdp.is_terminal.copy()
    eventful[mdp.choice_point[used & gdl.analysis.paying_choices(mdp)]] = True
    return np.asarray(mdp.is_terminal | ~gdl.analysis.can_reach(mdp, eventful, used))


def _enough_steps(mdp: gdl.Mdp, used: Array, stops: Array) -> int:
    if mdp.horizon is not None:
        return mdp.horizon
    if mdp.objective.average:
        return AVERAGED_STEPS
    if mdp.objective.is_total:
        trapped = ~gdl.analysis.can_reach(mdp, stops, used)
        return ENDLESS_STEPS if (trapped & gdl.analysis.reachable(mdp, used)).any() else MOST_STEPS
    return min(MOST_STEPS, 1 + int(math.log(NEGLIGIBLE) / math.log(mdp.discount)) if mdp.discount else 1)


def _steps(model: Any, trail: Array, last_state: int) -> Iterator[dict[str, Any]]:
    seats = trail.reshape(len(trail), model.player_count)
    states = [*seats["state"][:, 0].tolist(), last_state]
    for step, state, reached in zip(seats[:TRACED_STEPS], states, states[1:], strict=False):
        if model.players:
            movers = [(point, model.point_player[point]) for point in model.decisions(state)]
            reward = step["reward"].tolist()
        else:
            movers, reward = [(state, 0)], step["reward"].item()
        action = ", ".join(model.action_name(model.choice_start[point] + step["chosen"][by]) for point, by in movers)
        yield {"state": model.states[state], "action": action, "reward": reward, "next": model.states[reached]}


def _tables(
    objective: gdl.Objective, traces: list[list[dict[str, Any]]], each: dict[str, Array]
) -> Iterator[gdl.Table]:
    header, noun = (
        ["step", "state", "action", objective.amount_noun, "next"],
        "cost" if objective.minimize else "return",
    )
    for number, steps in enumerate(traces):
        length, amounts = int(each["length"][number]), np.atleast_1d(objective.shown(each["return"][number]))
        total = ", ".join(map(gdl.show_number, amounts))
        rows: list[list[Any]] = [
            [at, step["state"], step["action"], objective.shown(step["reward"]), step["next"]]
            for at, step in enumerate(steps[:SHOWN_STEPS])
        ]
        if length > SHOWN_STEPS:
            rows.append(["…", f"{length - SHOWN_STEPS:,} more", "", "", ""])
        yield gdl.Table(header, rows, f"episode {number + 1}: {noun} {total}")


def _notes(sample: Sample, cap: int, harmlessly_cut: int) -> Iterator[str]:
    of_all = f"of the {sample.returns.count:,} episodes"
    if sample.idle:
        yield f"{sample.idle:,} {of_all} never end. Each was stopped once it could earn nothing more."
    if harmlessly_cut:
        yield f"{harmlessly_cut:,} {of_all} were cut at step {cap:,}, past which the discount leaves next to nothing."


def _cut_short(sample: Sample, cap: int) -> gdl.Diagnostic:
    message = (
        f"{sample.cut:,} of the {sample.returns.count:,} episodes had not ended at step {cap:,}, "
        "so the mean is only of the rewards until then"
    )
    return CUT_SHORT.at(None, message, "raise `-o steps`")
