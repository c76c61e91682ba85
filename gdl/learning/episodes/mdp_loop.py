"""The loop for an MDP or a stochastic game. Runs take their steps in turn, so that the processor overlaps them.

A step has three parts, each bound by name in `bound`: `decide` picks each mover's action, `transition` gives the
rewards and the next state, and the learner's rules are told.

A run has a *seat* for each player, which is the `run` that the player's rules see. A player's own step lasts from one
of their decisions to their next, and may span several of the model's.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gdl.jit.intrinsics import window
from gdl.jit.kernels import Kernel
from gdl.learning.episodes.dispatch import by_rule
from gdl.learning.episodes.greedy import best_value
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import last_within, outcome
from gdl.learning.episodes.signatures import MDP_RULES
from gdl.learning.episodes.streams import COMMON_FIELDS, uniform
from gdl.learning.episodes.worlds import World
from gdl.model.arrays import Ints

RUN = np.dtype(
    [
        *COMMON_FIELDS,
        # Only a run's first seat keeps these.
        ("state", np.uint64),
        ("clock", np.int64),  # the model's steps so far in this episode
        ("steps", np.int64),  # and in all the finished ones
        ("truncated", np.int64),  # how many of those were cut
        # Each seat keeps these for its player.
        ("step", np.int64),  # the player's own finished steps in this episode
        ("chosen", np.int64),
        ("just_paid", np.float64),  # by the model's latest step
        ("earned", np.float64),  # in this episode; under a fixed policy it is discounted
        ("discount", np.float64),  # what the next reward counts for, there or in `open_reward`
        ("open_state", np.int64),  # where players take turns, the state at which the own step began, or -1
        ("open_reward", np.float64),  # and what it has paid so far
        ("earned_in_all", np.float64),  # in all the finished episodes
    ]
)
TOTALS = "played", "steps", "earned_in_all"
STEP = np.dtype([("state", np.uint32), ("chosen", np.uint32), ("reward", np.float64), ("discount", np.float64)])
MOST_LANES = 16
LONGEST_TRAILS = 1 << 20
WIDEST_FIXED = 8
WIDEST_FIXED_IN_GAMES = 32
ONE = np.uint64(1)


def no_update(actions: Any, chosen: int, reward: float, next_actions: Any, opt: Any) -> None:
    pass


def no_update_on_policy(
    actions: Any, chosen: int, reward: float, next_actions: Any, next_chosen: int, opt: Any
) -> None:
    pass


def no_review(actions: Any, chosen: int, return_: float, opt: Any) -> None:
    pass


IDLE_RULES = {"update": no_update, "update_on_policy": no_update_on_policy, "review": no_review}


class Scratch(NamedTuple):
    trails: Any
    """Lanes × players × the steps to remember."""
    opts: Any
    """The thread's own copy of `opt`, whose discount is that of one own step."""


def new_scratch(players: int, steps: int, opt: np.void) -> Scratch:
    lanes = max(1, min(MOST_LANES, LONGEST_TRAILS // max(players * steps, 1)))
    return Scratch(np.zeros((lanes, players, steps), STEP), np.array([opt]))


# Bound for each learner and model.
LOOKS_AHEAD = REVIEWS = KEEPS_TRAIL = FOLLOWS = MAY_END = SHARES_LOTTERIES = TAKES_TURNS = IS_MDP = HAS_ENDS = False
PLAYERS = WIDTH = MOST_BRANCHES = 0
decide: Any = None
transition: Any = None
choose: Any = None
update: Any = None
update_on_policy: Any = None
review: Any = None


def _menu(world: World, player: int, state: Any) -> tuple[Any, Any]:
    """The first record and the width at a state that is not terminal. To return an array would count references."""
    first = np.int64(world.menu_start[player, state])
    return first, WIDTH or np.int64(world.menu_start[player, state + ONE]) - first


def _records(world: World, player: int, size: int) -> tuple[Any, Any]:
    """The first and the number of a player's records, among the `size` of a run."""
    if PLAYERS == 1:
        return 0, size
    first = np.int64(world.first_record[player])
    return first, np.int64(world.first_record[player + 1]) - first


def _first_row(world: World, state: Any) -> Any:
    """In an MDP the rows are the records, and one load serves for both."""
    return np.int64(world.menu_start[0, state]) if IS_MDP else np.int64(world.row_start[state])


def _ends(world: World, state: Any) -> bool:
    return HAS_ENDS and bool(_first_row(world, state) == _first_row(world, state + ONE))


def _policy_stops(world: Any, state: Any) -> bool:
    """In place of `_ends`, under a fixed policy."""
    return bool(world.policy.stops[state])


def _is_done(seats: Any) -> bool:
    """Whether the rules of all the players say so."""
    done = MAY_END
    for player in range(PLAYERS):
        done = done and seats[player].done != 0
    return done


def _ask_rule(world: World, player: int, own: Any, state: Any, seats: Any, opt: Any) -> int:
    """A `decide`: the rule's choice; or 0, with the run marked as stuck."""
    first, width = _menu(world, player, state)
    start = world.menu_start[player]
    chosen: int = choose(window(own, first, width), seats[player], opt, own, start, np.int64(state))
    if 0 <= chosen < width:
        return chosen
    seats[0].stuck_at = world.first_record[player] + first
    return 0


def _follow_policy(world: Any, player: int, own: Any, state: Any, seats: Any, opt: Any) -> int:
    """A `decide`."""
    first, width = _menu(world, player, state)
    first, stage = first + world.first_record[player], seats[0].clock
    choice = np.int64(world.policy.plan[stage, state]) if stage < len(world.policy.plan) else -1
    return int((choice if choice >= 0 else outcome(world.policy.before, first, width, seats[player])) - first)


def _draw_branch(world: World, row: Any, run: Any) -> Any:
    if MOST_BRANCHES == 1:
        return row
    first = np.int64(world.branch_start[row])
    count = np.int64(world.branch_start[row + ONE]) - first
    return np.uint64(last_within(world.branch_before, first, count, uniform(run), MOST_BRANCHES or count))


def _sample(world: World, row: Any, seats: Any) -> Any:
    """A `transition`: the next state, drawn through any shared lotteries on the way. It sets `just_paid`."""
    branch, players = _draw_branch(world, row, seats[0]), np.uint64(PLAYERS)
    target = np.uint64(world.branch_target[branch])
    for player in range(PLAYERS):
        seats[player].just_paid = world.branch_reward[branch * players + np.uint64(player)]
    if SHARES_LOTTERIES:
        states = np.uint64(len(world.row_start) - 1)
        while target >= states:
            branch = _draw_branch(world, target - states + world.row_start[states], seats[0])
            target = np.uint64(world.branch_target[branch])
            for player in range(PLAYERS):
                seats[player].just_paid += world.branch_reward[branch * players + np.uint64(player)]
    return target


def _start_episode(world: World, seats: Any) -> None:
    seats[0].state = world.start_state[outcome(world.start_before, 0, len(world.start_state), seats[0])]
    for player in range(PLAYERS):
        seat = seats[player]
        seat.step, seat.earned = 0, 0.0
        if TAKES_TURNS or FOLLOWS:
            seat.discount, seat.open_state = 1.0, -1
        if MAY_END and world.first_record[player] == world.first_record[player + 1]:
            seat.done = 1  # a player who never moves has no say


def _note_choice(world: World, tally: Any, player: int, state: Any, seat: Any) -> None:
    if tally is None:
        return
    tally[seat.watch_run, world.first_record[player] + _menu(world, player, state)[0] + seat.chosen] += 1


def _joint_action(world: World, memory: Any, seats: Any, state: Any, opt: Any) -> Any:
    """Have each mover choose. Returns the row."""
    row = _first_row(world, state)
    for player in range(PLAYERS):
        seat = seats[player]
        if TAKES_TURNS and not _menu(world, player, state)[1]:
            continue
        if not (LOOKS_AHEAD and seat.step):
            first, count = _records(world, player, len(memory))
            seat.chosen = decide(world, player, window(memory, first, count), state, seats, opt)
        _note_choice(world, world.tally, player, state, seat)
        row += seat.chosen * (1 if PLAYERS == 1 else np.int64(world.stride[player, state]))
        if TAKES_TURNS and not FOLLOWS:
            seat.open_state, seat.open_reward, seat.discount = state, 0.0, 1.0
    return np.uint64(row)


def _tell_rules(world: World, player: int, own: Any, seats: Any, made: Any, told: Any, opt: Any) -> None:
    """End the step that a player has `made`. `told` is `opt` with the discount of that step."""
    state, reward, following, ended = made
    seat = seats[player]
    chosen, step = seat.chosen, seat.step
    first, width = _menu(world, player, state)
    actions = window(own, first, width)
    extras = seat, own, world.menu_start[player], np.int64(state), np.int64(following)
    if ended:
        update(actions, chosen, reward, window(own, 0, 0), told, *extras)
        update_on_policy(actions, chosen, reward, window(own, 0, 0), 0, told, *extras)
    else:
        first, width = _menu(world, player, following)
        next_actions = window(own, first, width)
        update(actions, chosen, reward, next_actions, told, *extras)
        if LOOKS_AHEAD:
            seat.step = step + 1  # the next action belongs to the next step
            seat.chosen = decide(world, player, own, following, seats, opt)
            seat.step = step
            update_on_policy(actions, chosen, reward, next_actions, seat.chosen, told, *extras)
    seat.step = step + 1


def _remember(trail: Any, place: int, state: Any, chosen: int, reward: float, discount: float) -> None:
    if place < len(trail):
        step = trail[place]
        step.state, step.chosen, step.reward, step.discount = state, chosen, reward, discount


def _take_step(world: World, memory: Any, seats: Any, trails: Any, opts: Any, opt: Any) -> bool:
    """Returns whether the episode is over."""
    run = seats[0]
    state, clock = run.state, run.clock
    following = transition(world, _joint_action(world, memory, seats, state, opt), seats)
    ended = _ends(world, following)
    run.state, run.clock = following, clock + 1
    for player in range(PLAYERS):
        seat, origin, told = seats[player], state, opt
        reward = seat.just_paid
        if FOLLOWS:
            _remember(trails[player], clock, state, seat.chosen, reward, opt.discount)
            seat.earned += seat.discount * reward
            seat.discount *= opt.discount
            continue
        seat.earned += reward
        if TAKES_TURNS:
            seat.open_reward += seat.discount * reward
            seat.discount *= opt.discount
            if seat.open_state < 0 or not (ended or _menu(world, player, following)[1]):
                continue
            origin, reward, told = np.uint64(seat.open_state), seat.open_reward, opts[0]
            told.discount, seat.open_state = seat.discount, -1
        if REVIEWS:
            _remember(trails[player], seat.step, origin, seat.chosen, reward, told.discount)
        first, count = _records(world, player, len(memory))
        _tell_rules(world, player, window(memory, first, count), seats, (origin, reward, following, ended), told, opt)
    return bool(ended or clock + 1 == opt.max_steps or _is_done(seats))


def _review(world: World, player: int, own: Any, seats: Any, trail: Any, opts: Any, opt: Any) -> None:
    """After a cut, the return goes on from the state at which the player's last finished step ended."""
    seat, reached, return_, told = seats[player], seats[0].state, 0.0, opts[0] if TAKES_TURNS else opt
    if not _ends(world, reached):
        is_open = TAKES_TURNS and seat.open_state >= 0
        first, width = _menu(world, player, np.uint64(seat.open_state) if is_open else reached)
        return_ = best_value(window(own, first, width))
    for back in range(seat.step - 1, -1, -1):
        step = trail[back]
        return_ = step.reward + step.discount * return_
        if TAKES_TURNS:
            told.discount = step.discount
        first, width = _menu(world, player, np.uint64(step.state))
        extras = seat, own, world.menu_start[player], np.int64(step.state)
        review(window(own, first, width), np.int64(step.chosen), return_, told, *extras)


def _end_episode(world: World, memory: Any, seats: Any, trails: Any, opts: Any, opt: Any) -> None:
    for player in range(PLAYERS):
        if REVIEWS:
            first, count = _records(world, player, len(memory))
            _review(world, player, window(memory, first, count), seats, trails[player], opts, opt)
        seats[player].played += 1
        seats[player].earned_in_all += seats[player].earned
    run = seats[0]
    run.steps += run.clock
    if run.clock == opt.max_steps:
        run.truncated += not _ends(world, run.state)
    run.clock = 0


def _play(
    world: World, memory: Any, all_seats: Any, scratch: Scratch, stop: Ints, target: int, budget: int, opt: Any
) -> None:
    """Advance the runs towards `target` episodes, by about `budget` steps each."""
    runs, (trails, opts) = len(all_seats) // PLAYERS, scratch
    size, lanes = len(memory) // runs, len(trails)
    for first in range(0, runs, lanes):
        group = window(all_seats, first * PLAYERS, min(lanes, runs - first) * PLAYERS)
        rounds, working = 0, True
        while working and not stop[0]:
            working, rounds = False, rounds + 1
            if rounds > budget and not KEEPS_TRAIL:  # a trail is the thread's, so it cannot wait for the next call
                break
            for lane in range(len(group) // PLAYERS):
                seats = window(group, lane * PLAYERS, PLAYERS)
                run, records = seats[0], window(memory, (first + lane) * size, size)
                if run.stuck_at >= 0:
                    continue
                if not run.clock:
                    if run.played >= target or rounds > budget or _is_done(seats):
                        continue
                    _start_episode(world, seats)
                working = True
                over_at_once = not run.clock and _ends(world, run.state)
                if over_at_once or _take_step(world, records, seats, trails[lane], opts, opt):
                    _end_episode(world, records, seats, trails[lane], opts, opt)


def _by_seat(every: Sequence[Rules], takes_turns: bool) -> dict[str, Any]:
    """Where players take turns, all but `choose` are told the discount of the player's own step."""
    kernels = {}
    for name, signature in MDP_RULES.items():
        own = {number: rules.kernels()[name] for number, rules in enumerate(every)}
        shared = "discount" if takes_turns and name != "choose" else ""
        kernels[name] = by_rule(own, ", ".join(signature.usual + signature.optional), is_sure=True, shared=shared)
    return kernels


def bound(world: World, *every: Rules) -> Kernel[Any]:
    """The loop for one learner, or for several numbered in that order, with
    short loops of a fixed length where the model allows.

    If the world has a fixed policy, that picks the actions.
    """
    widths, most_branches = np.unique(world.widths), np.diff(world.branch_start).max(initial=0)
    follows, reviews = world.policy is not None, any(rules.functions["review"] is not no_review for rules in every)
    widest = WIDEST_FIXED if world.players == 1 else WIDEST_FIXED_IN_GAMES
    kernels = every[0].kernels() if len(every) == 1 else _by_seat(every, takes_turns=0 in widths)
    names: dict[str, Any] = kernels | {
        "LOOKS_AHEAD": any(rules.functions["update_on_policy"] is not no_update_on_policy for rules in every),
        "REVIEWS": reviews,
        "KEEPS_TRAIL": reviews or follows,
        "FOLLOWS": follows,
        "MAY_END": all(rules.may_end_runs for rules in every),
        "SHARES_LOTTERIES": bool(len(world.branch_start) - 1 > world.row_start[-1]),
        "TAKES_TURNS": 0 in widths,
        "IS_MDP": world.players == 1 and 0 not in widths,
        "HAS_ENDS": bool((np.diff(world.row_start) == 0).any()),
        "PLAYERS": world.players,
        "WIDTH": int(widths[0]) if len(widths) == 1 and widths[0] <= widest else 0,
        "MOST_BRANCHES": 1 if most_branches == 1 else 4 if most_branches <= 4 else 0,
    }
    parts: dict[str, Any] = {  # each may call those above it
        "_menu": _menu,
        "_records": _records,
        "_first_row": _first_row,
        "_ends": _policy_stops if follows else _ends,
        "_is_done": _is_done,
        "_draw_branch": _draw_branch,
        "decide": _follow_policy if follows else _ask_rule,
        "transition": _sample,
        "_start_episode": _start_episode,
        "_note_choice": _note_choice,
        "_joint_action": _joint_action,
        "_tell_rules": _tell_rules,
        "_remember": _remember,
        "_take_step": _take_step,
        "_review": _review,
        "_end_episode": _end_episode,
    }
    for name, part in parts.items():
        names[name] = Kernel(part, forceinline=True).bind(**names)
    return Kernel(_play, forceinline=True).bind(**names)
