"""The loop for an MDP. Runs take their steps in turn, so that the processor overlaps them.

A step has three parts, each bound by name in `bound`: `decide` picks an action, `transition` gives the reward and
the next state, and the learner's rules are told.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gdl.jit.intrinsics import select, window
from gdl.jit.kernels import Kernel
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import cumulative, last_within, outcome
from gdl.learning.episodes.streams import COMMON_FIELDS, uniform
from gdl.model.arrays import Bools, Floats, Ints
from gdl.model.mdp import Mdp

RUN = np.dtype(
    [
        *COMMON_FIELDS,
        ("steps", np.int64),  # in all its finished episodes
        ("truncated", np.int64),  # how many of those were cut
        ("state", np.uint64),
        ("step", np.int64),  # the steps so far in this episode
        ("chosen", np.int64),  # the action at `state`, where it is picked a step ahead
        ("earned", np.float64),  # under a fixed policy, the discounted return of this episode
        ("discount", np.float64),  # and what its next reward counts for
    ]
)
STEP = np.dtype([("state", np.uint32), ("chosen", np.uint32), ("reward", np.float64)])
MOST_LANES = 16
LONGEST_TRAILS = 1 << 20
WIDEST_FIXED = 8
ONE = np.uint64(1)


class FixedPolicy(NamedTuple):
    """What runs follow in place of a rule's choices."""

    before: Floats
    """For each choice, the probability of the earlier ones of its state."""
    plan: Ints
    """Stages × states: a choice that overrides those probabilities, or -1. It may have no stages."""
    stops: Bools
    """The states that end an episode. They include the terminal ones."""


class World(NamedTuple):
    """An `Mdp`'s arrays, with unsigned indices, and with the probability `before` each branch of a lottery."""

    start_state: Ints
    start_before: Floats
    choice_start: Ints
    start: Ints
    """The same with a sign, for rules."""
    branch_start: Ints
    branch_before: Floats
    branch_target: Ints
    branch_reward: Floats
    policy: FixedPolicy | None


def world_of(mdp: Mdp, policy: FixedPolicy | None = None) -> World:
    return World(
        mdp.start_state.view(np.uint32),
        cumulative(np.array([0, len(mdp.start_state)]), mdp.start_probability),
        mdp.choice_start.view(np.uint32),
        mdp.choice_start,
        mdp.branch_start.view(np.uint32),
        cumulative(mdp.branch_start, mdp.branch_probability),
        mdp.branch_target.view(np.uint32),
        mdp.branch_reward,
        policy,
    )


def best_value(actions: Any) -> float:
    """The highest `value` among some actions; 0 if there are none, as at a terminal state."""
    best: float = actions[0].value if len(actions) else 0.0
    for position in range(1, len(actions)):
        value = actions[position].value
        best = value if value > best else best
    return best


def epsilon_greedy(actions: Any, epsilon: float, run: Any) -> int:
    """With probability `epsilon` any position, else one with the highest `value`, each as likely as the next."""
    mark = uniform(run)
    if mark < epsilon:
        return min(int(mark / epsilon * len(actions)), len(actions) - 1)
    best, chosen, ties = best_value(actions), -1, 0
    for position in range(len(actions)):
        tied = actions[position].value == best
        chosen = select(tied, position, chosen)
        ties += tied
    if ties > 1:
        for _ in range(int(uniform(run) * ties)):
            chosen -= 1
            while actions[chosen].value != best:
                chosen -= 1
    return chosen


def mostly_greedy(actions: Any, run: Any, opt: Any) -> int:
    return epsilon_greedy(actions, opt.epsilon, run)


def no_update(actions: Any, chosen: int, reward: float, next_actions: Any, opt: Any) -> None:
    pass


def no_update_on_policy(
    actions: Any, chosen: int, reward: float, next_actions: Any, next_chosen: int, opt: Any
) -> None:
    pass


def no_review(actions: Any, chosen: int, return_: float, opt: Any) -> None:
    pass


IDLE_RULES = {"update": no_update, "update_on_policy": no_update_on_policy, "review": no_review}


def new_trails(steps: int) -> Any:
    """Lanes × the steps to remember."""
    return np.zeros((max(1, min(MOST_LANES, LONGEST_TRAILS // max(steps, 1))), steps), STEP)


# Bound for each learner and model.
LOOKS_AHEAD = REVIEWS = KEEPS_TRAIL = FOLLOWS = SHARES_LOTTERIES = MAY_END = False
WIDTH = MOST_BRANCHES = 0
decide: Any = None
transition: Any = None
choose: Any = None
update: Any = None
update_on_policy: Any = None
review: Any = None


def _ask_rule(world: World, memory: Any, state: Any, actions: Any, run: Any, opt: Any) -> int:
    """A `decide`: the rule's choice; or 0, with the run marked as stuck."""
    chosen: int = choose(actions, run, opt, memory, world.start, np.int64(state))
    if 0 <= chosen < len(actions):
        return chosen
    run.stuck_at = world.choice_start[state]
    return 0


def _follow_policy(world: Any, memory: Any, state: Any, actions: Any, run: Any, opt: Any) -> int:
    """A `decide`."""
    first, width = _menu(world, state)
    choice = np.int64(world.policy.plan[run.step, state]) if run.step < len(world.policy.plan) else -1
    return int((choice if choice >= 0 else outcome(world.policy.before, first, width, run)) - first)


def _draw_branch(world: World, row: Any, run: Any) -> tuple[Any, Any]:
    first = np.int64(world.branch_start[row])
    count = np.int64(world.branch_start[row + ONE]) - first
    drawn = np.uint64(last_within(world.branch_before, first, count, uniform(run), MOST_BRANCHES or count))
    return world.branch_reward[drawn], np.uint64(world.branch_target[drawn])


def _sample(world: World, choice: Any, run: Any) -> tuple[Any, Any]:
    """A `transition`: a reward and a next state, drawn through any shared lotteries on the way."""
    reward, target = _draw_branch(world, choice, run)
    if SHARES_LOTTERIES:
        states = np.uint64(len(world.choice_start) - 1)
        while target >= states:
            more, target = _draw_branch(world, target - states + world.choice_start[states], run)
            reward += more
    return reward, target


def _ends(world: World, state: Any) -> bool:
    return bool(world.choice_start[state] == world.choice_start[state + ONE])


def _policy_stops(world: Any, state: Any) -> bool:
    """In place of `_ends`, under a fixed policy."""
    return bool(world.policy.stops[state])


def _menu(world: World, state: Any) -> tuple[Any, Any]:
    """The first record and the width of a state that is not terminal. To return an array would count references."""
    first = np.int64(world.choice_start[state])
    return first, WIDTH or np.int64(world.choice_start[state + ONE]) - first


def _start_episode(world: World, run: Any) -> None:
    run.state = world.start_state[outcome(world.start_before, 0, len(world.start_state), run)]
    if FOLLOWS:
        run.earned, run.discount = 0.0, 1.0


def _take_step(world: World, memory: Any, run: Any, trail: Any, opt: Any) -> bool:
    """Returns whether the episode is over."""
    state, step = run.state, run.step
    record, width = _menu(world, state)
    actions = window(memory, record, width)
    chosen = run.chosen if LOOKS_AHEAD and step else decide(world, memory, state, actions, run, opt)
    reward, following = transition(world, np.uint64(record + chosen), run)
    if KEEPS_TRAIL and step < len(trail):
        trail[step].state, trail[step].chosen, trail[step].reward = state, chosen, reward
    if FOLLOWS:
        run.earned += run.discount * reward
        run.discount *= opt.discount
    run.state = following
    extras = run, memory, world.start, np.int64(state), np.int64(following)
    if _ends(world, following):
        update(actions, chosen, reward, window(memory, 0, 0), opt, *extras)
        update_on_policy(actions, chosen, reward, window(memory, 0, 0), 0, opt, *extras)
        run.step = step + 1
        return True
    record, width = _menu(world, following)
    next_actions = window(memory, record, width)
    update(actions, chosen, reward, next_actions, opt, *extras)
    if LOOKS_AHEAD:
        run.step = step + 1
        run.chosen = decide(world, memory, following, next_actions, run, opt)
        run.step = step
        update_on_policy(actions, chosen, reward, next_actions, run.chosen, opt, *extras)
    run.step = step + 1
    return bool(step + 1 == opt.max_steps or (MAY_END and run.done))


def _end_episode(world: World, memory: Any, run: Any, trail: Any, opt: Any) -> None:
    truncated = not _ends(world, run.state)
    if REVIEWS:
        record, width = _menu(world, run.state)
        return_ = best_value(window(memory, record, width)) if truncated else 0.0
        for back in range(run.step - 1, -1, -1):
            return_ = trail[back].reward + opt.discount * return_
            record, width = _menu(world, np.uint64(trail[back].state))
            review(
                window(memory, record, width),
                np.int64(trail[back].chosen),
                return_,
                opt,
                run,
                memory,
                world.start,
                np.int64(trail[back].state),
            )
    run.played += 1
    run.steps += run.step
    run.truncated += truncated and run.step == opt.max_steps
    run.step = 0


def _play(world: World, memory: Any, runs: Any, trails: Any, stop: Ints, target: int, budget: int, opt: Any) -> None:
    """Advance the runs towards `target` episodes, by about `budget` steps each."""
    size, lanes = len(memory) // len(runs), len(trails)
    for first in range(0, len(runs), lanes):
        group, rounds, working = window(runs, first, min(lanes, len(runs) - first)), 0, True
        while working and not stop[0]:
            working, rounds = False, rounds + 1
            for lane in range(len(group)):
                run, own, trail = group[lane], window(memory, (first + lane) * size, size), trails[lane]
                if run.stuck_at >= 0:
                    continue
                if not run.step:
                    if run.played >= target or rounds > budget or (MAY_END and run.done):
                        continue
                    _start_episode(world, run)
                working = True
                over_at_once = not run.step and _ends(world, run.state)
                if over_at_once or _take_step(world, own, run, trail, opt):
                    _end_episode(world, own, run, trail, opt)


def bound(mdp: Mdp, rules: Rules, follows: bool = False) -> Kernel[Any]:
    """The loop for one learner, with short loops of a fixed length where the model allows.

    If it `follows`, the world's fixed policy picks the actions.
    """
    widths = np.unique(np.diff(mdp.choice_start)[~mdp.is_terminal])
    reviews = rules.functions["review"] is not no_review
    names: dict[str, Any] = rules.kernels() | {
        "LOOKS_AHEAD": rules.functions["update_on_policy"] is not no_update_on_policy,
        "REVIEWS": reviews,
        "KEEPS_TRAIL": reviews or follows,
        "FOLLOWS": follows,
        "MAY_END": rules.may_end_runs,
        "SHARES_LOTTERIES": mdp.shared_lotteries > 0,
        "WIDTH": int(widths[0]) if len(widths) == 1 and widths[0] <= WIDEST_FIXED else 0,
        "MOST_BRANCHES": 4 if np.diff(mdp.branch_start).max(initial=0) <= 4 else 0,
    }
    parts = {  # each may call those above it
        "_menu": _menu,
        "_ends": _policy_stops if follows else _ends,
        "_draw_branch": _draw_branch,
        "decide": _follow_policy if follows else _ask_rule,
        "transition": _sample,
        "_start_episode": _start_episode,
        "_take_step": _take_step,
        "_end_episode": _end_episode,
    }
    for name, part in parts.items():
        names[name] = Kernel(part, forceinline=True).bind(**names)
    return Kernel(_play, forceinline=True).bind(**names)
