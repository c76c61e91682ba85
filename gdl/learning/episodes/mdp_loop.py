"""The loop for rules that learn in an MDP."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gdl.kernels import Kernel
from gdl.learning.episodes.sampling import odds_before, outcome, window
from gdl.learning.episodes.streams import uniform
from gdl.model.arrays import Floats, Ints
from gdl.model.mdp import Mdp

STEP = np.dtype([("state", np.uint32), ("chosen", np.uint32), ("reward", np.float64)])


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
        best = max(best, actions[position].value)
    return best


def epsilon_greedy(actions: Any, epsilon: float, run: Any) -> int:
    """With probability `epsilon` any position, else one with the highest `value`, each as likely as the next."""
    mark = uniform(run)
    if mark < epsilon:
        return min(int(mark / epsilon * len(actions)), len(actions) - 1)
    best, chosen, ties = best_value(actions), -1, 0
    for position in range(len(actions)):
        tied = actions[position].value == best
        chosen = position if tied else chosen
        ties += tied
    if ties > 1:
        for _ in range(int(uniform(run) * ties)):
            chosen -= 1
            while actions[chosen].value != best:
                chosen -= 1
    return chosen


def mostly_greedy(actions: Any, run: Any, opt: Any) -> int:
    return epsilon_greedy(actions, opt.epsilon, run)


def _actions_at(world: World, memory: Any, state: int) -> Any:
    first = np.int64(world.choice_start[state])
    return window(memory, first, np.int64(world.choice_start[state + 1]) - first)


def no_update(actions: Any, chosen: int, reward: float, next_actions: Any, opt: Any) -> None:
    pass


def no_update_on_policy(
    actions: Any, chosen: int, reward: float, next_actions: Any, next_chosen: int, opt: Any
) -> None:
    pass


def no_review(actions: Any, chosen: int, gain: float, opt: Any) -> None:
    pass


# Bound for each learner.
LOOKS_AHEAD = REVIEWS = False
choose: Any = None
update: Any = None
update_on_policy: Any = None
review: Any = None


def _play(world: World, memory: Any, runs: Any, trail: Any, stop: Ints, target: int, budget: int, opt: Any) -> None:
    """Advance the runs towards `target` episodes, by about `budget` steps each."""
    size = len(memory) // len(runs)
    for number in range(len(runs)):
        run, own = runs[number], window(memory, number * size, size)
        enough = run.steps + budget
        for _ in range(min(target - run.played, budget)):
            if run.steps >= enough:
                break
            state = world.start_state[outcome(world.start_before, 0, len(world.start_state), run)]
            actions, chosen, steps = _actions_at(world, own, state), 0, 0
            if LOOKS_AHEAD and len(actions):
                chosen = choose(actions, run, opt)
            while len(actions) and steps < opt.max_steps:
                if stop[0]:
                    return
                if not LOOKS_AHEAD:
                    chosen = choose(actions, run, opt)
                if not 0 <= chosen < len(actions):
                    run.stuck_at = world.choice_start[state]
                    return
                choice = np.int64(world.choice_start[state]) + chosen
                first = np.int64(world.outcome_start[choice])
                drawn = outcome(world.outcome_before, first, np.int64(world.outcome_start[choice + 1]) - first, run)
                reward, next_state = world.outcome_reward[np.uint64(drawn)], world.outcome_state[np.uint64(drawn)]
                next_actions = _actions_at(world, own, next_state)
                if REVIEWS:
                    trail[steps].state, trail[steps].chosen, trail[steps].reward = state, chosen, reward
                update(actions, chosen, reward, next_actions, opt)
                if LOOKS_AHEAD:
                    next_chosen = choose(next_actions, run, opt) if len(next_actions) else 0
                    if not 0 <= next_chosen < max(len(next_actions), 1):
                        run.stuck_at = world.choice_start[next_state]
                        return
                    update_on_policy(actions, chosen, reward, next_actions, next_chosen, opt)
                    chosen = next_chosen
                state, actions, steps = next_state, next_actions, steps + 1

            if REVIEWS:
                gain = best_value(actions)  # a truncated episode would have gone on
                for back in range(steps - 1, -1, -1):
                    gain = trail[back].reward + opt.discount * gain
                    review(_actions_at(world, own, trail[back].state), np.int64(trail[back].chosen), gain, opt)
            run.played += 1
            run.steps += steps
            run.truncated += len(actions) > 0


play = Kernel(_play, forceinline=True)
