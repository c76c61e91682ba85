"""The loop for rules that learn in an MDP. Runs take their steps in turn, so that the processor overlaps them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gdl.jit.kernels import Kernel
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import last_within, odds_before, outcome, select, window
from gdl.learning.episodes.streams import uniform
from gdl.model.arrays import Floats, Ints
from gdl.model.mdp import Mdp

STEP = np.dtype([("state", np.uint32), ("chosen", np.uint32), ("reward", np.float64)])
MOST_LANES = 16
LONGEST_TRAILS = 1 << 20
WIDEST_FIXED = 8


class World(NamedTuple):
    start_state: Ints
    start_before: Floats
    choice_start: Ints
    outcome_start: Ints
    outcome_before: Floats
    outcome_state: Ints
    outcome_reward: Floats


def world_of(mdp: Mdp) -> World:
    return World(
        mdp.start_state.view(np.uint32),
        odds_before(np.array([0, len(mdp.start_state)]), mdp.start_probability),
        mdp.choice_start.view(np.uint32),
        mdp.outcome_start.view(np.uint32),
        odds_before(mdp.outcome_start, mdp.outcome_probability),
        mdp.outcome_state.view(np.uint32),
        mdp.outcome_reward,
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


def no_review(actions: Any, chosen: int, gain: float, opt: Any) -> None:
    pass


def new_trails(steps: int) -> Any:
    """Lanes × the steps to remember."""
    return np.zeros((max(1, min(MOST_LANES, LONGEST_TRAILS // max(steps, 1))), steps), STEP)


# Bound for each learner and model.
LOOKS_AHEAD = REVIEWS = False
WIDTH = MOST_OUTCOMES = 0
choose: Any = None
update: Any = None
update_on_policy: Any = None
review: Any = None


def _is_terminal(world: World, state: Any) -> bool:
    return bool(world.choice_start[state] == world.choice_start[state + np.uint64(1)])


def _menu(world: World, state: Any) -> tuple[Any, Any]:
    """The first record and the width of a state that is not terminal. To return an array would count references."""
    first = np.int64(world.choice_start[state])
    return first, WIDTH or np.int64(world.choice_start[state + np.uint64(1)]) - first


def _pick(world: World, state: Any, actions: Any, run: Any, opt: Any) -> int:
    """The rule's choice; or 0, with the run marked as stuck."""
    chosen: int = choose(actions, run, opt)
    if 0 <= chosen < len(actions):
        return chosen
    run.stuck_at = world.choice_start[state]
    return 0


def _take_step(world: World, memory: Any, run: Any, trail: Any, opt: Any) -> bool:
    """The run is at the state `node`, after `lap` steps of its episode. Returns whether the episode is over."""
    state, steps = run.node, run.lap
    record, width = _menu(world, state)
    actions = window(memory, record, width)
    chosen = run.chosen if LOOKS_AHEAD and steps else _pick(world, state, actions, run, opt)
    choice = np.uint64(record + chosen)
    first = np.int64(world.outcome_start[choice])
    count = np.int64(world.outcome_start[choice + np.uint64(1)]) - first
    drawn = np.uint64(last_within(world.outcome_before, first, count, uniform(run), MOST_OUTCOMES or count))
    reward, following = world.outcome_reward[drawn], np.uint64(world.outcome_state[drawn])
    if REVIEWS:
        trail[steps].state, trail[steps].chosen, trail[steps].reward = state, chosen, reward
    run.node, run.lap = following, steps + 1
    if _is_terminal(world, following):
        update(actions, chosen, reward, window(memory, 0, 0), opt)
        update_on_policy(actions, chosen, reward, window(memory, 0, 0), 0, opt)
        return True
    record, width = _menu(world, following)
    next_actions = window(memory, record, width)
    update(actions, chosen, reward, next_actions, opt)
    if LOOKS_AHEAD:
        run.chosen = _pick(world, following, next_actions, run, opt)
        update_on_policy(actions, chosen, reward, next_actions, run.chosen, opt)
    return bool(steps + 1 == opt.max_steps)


def _end_episode(world: World, memory: Any, run: Any, trail: Any, opt: Any) -> None:
    truncated = not _is_terminal(world, run.node)
    if REVIEWS:
        record, width = _menu(world, run.node)
        gain = best_value(window(memory, record, width)) if truncated else 0.0
        for back in range(run.lap - 1, -1, -1):
            gain = trail[back].reward + opt.discount * gain
            record, width = _menu(world, np.uint64(trail[back].state))
            review(window(memory, record, width), np.int64(trail[back].chosen), gain, opt)
    run.played, run.steps, run.truncated = run.played + 1, run.steps + run.lap, run.truncated + truncated
    run.lap = 0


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
                if not run.lap:
                    if run.played >= target or rounds > budget:
                        continue
                    run.node = world.start_state[outcome(world.start_before, 0, len(world.start_state), run)]
                working = True
                if (not run.lap and _is_terminal(world, run.node)) or _take_step(world, own, run, trail, opt):
                    _end_episode(world, own, run, trail, opt)


def bound(mdp: Mdp, rules: Rules) -> Kernel[Any]:
    """The loop for one learner, with short loops of a fixed length where the model allows."""
    widths, outcomes = np.unique(np.diff(mdp.choice_start)[~mdp.is_terminal]), np.diff(mdp.outcome_start).max(initial=0)
    names: dict[str, Any] = rules.kernels() | {
        "LOOKS_AHEAD": rules.functions["update_on_policy"] is not no_update_on_policy,
        "REVIEWS": rules.functions["review"] is not no_review,
        "WIDTH": int(widths[0]) if len(widths) == 1 and widths[0] <= WIDEST_FIXED else 0,
        "MOST_OUTCOMES": 4 if outcomes <= 4 else 0,
    }
    for helper in _menu, _pick, _take_step, _end_episode:
        names[helper.__name__] = Kernel(helper, forceinline=True).bind(**names)
    return Kernel(_play, forceinline=True).bind(**names)
