"""Families of MDPs, made straight from arrays."""

import attrs
import numpy as np

import gdl
from gdl.model.arrays import items_of, starts_of
from gdl.model.names import Names


class Numbered(Names):
    def __init__(self, count: int) -> None:
        self.count = count

    def __len__(self) -> int:
        return self.count

    def name(self, position: int) -> str:
        return str(position)


def assembled(
    target: np.ndarray, probability: np.ndarray, reward: np.ndarray, discount: float, ends: int = 0
) -> gdl.Mdp:
    """From arrays that broadcast to [state, action, outcome], with `ends` terminal states after the others."""
    target, probability, reward = np.broadcast_arrays(target.astype(np.int32), probability, reward)
    (states, actions, _), possible = target.shape, probability > 0
    return gdl.Mdp(
        points=Numbered(states + ends),
        labels=tuple(map(str, range(actions))),
        choice_start=starts_of([actions] * states + [0] * ends),
        choice_label=np.tile(np.arange(actions, dtype=np.int32), states),
        objective=gdl.Objective(discount=discount),
        start_state=[0],
        start_probability=[1.0],
        branch_start=starts_of(possible.sum(2).ravel()),
        branch_target=target[possible],
        branch_probability=probability[possible],
        branch_reward=reward[possible],
    )


def _lotteries(random: np.random.Generator, shape: tuple[int, int, int]) -> tuple[np.ndarray, np.ndarray]:
    probability = random.random(shape) + 1e-3
    probability /= probability.sum(2, keepdims=True)
    return probability, random.random((*shape[:2], 1))


def scattered(states: int, discount: float, actions: int = 8, outcomes: int = 8, ends: int = 0) -> gdl.Mdp:
    """Each outcome leads to any state at all."""
    random, shape = np.random.default_rng(1), (states, actions, outcomes)
    return assembled(random.integers(0, states + ends, shape, np.int32), *_lotteries(random, shape), discount, ends)


def acyclic(states: int, discount: float) -> gdl.Mdp:
    """Each outcome leads up to a hundredth of the way on."""
    random, shape = np.random.default_rng(2), (states, 4, 4)
    target = np.arange(states)[:, None, None] + random.integers(1, 2 + states // 100, shape)
    return assembled(np.minimum(target, states), *_lotteries(random, shape), discount, ends=1)


def grid(size: int, discount: float) -> gdl.Mdp:
    """examples/slippery_grid.game, numbered row by row."""
    x, y = np.divmod(np.arange(size * size - 1, dtype=np.int32)[:, None, None], size)
    dx, dy = np.array([[1, 0, -1, 0], [0, 1, 0, -1]], np.int32)
    dx, dy = np.stack([dx, dy, -dy], 1), np.stack([dy, dx, -dx], 1)
    target = np.clip(x + dx, 0, size - 1) * size + np.clip(y + dy, 0, size - 1)
    return assembled(target, np.array([0.8, 0.1, 0.1]), np.array(-1.0), discount, ends=1)


def inventory(capacity: int, discount: float) -> gdl.Mdp:
    """Order in lots, then meet a geometric demand of up to a quarter of the shelf."""
    stock, order, demand = np.ix_(
        range(capacity + 1), range(0, capacity // 2, 1 + capacity // 100), range(capacity // 4)
    )
    probability = (1 - 12 / capacity) ** demand
    held = np.minimum(stock + order, capacity)
    # Every demand that empties the shelf is the same outcome.
    probability = (
        np.where(demand < held, probability, (demand == held) * probability[..., ::-1].cumsum(2)[..., ::-1])
        / probability.sum()
    )
    sold = np.minimum(held, demand)
    profit = (4 * sold - 2 * order - 0.1 * held) / capacity - 0.05 * (order > 0)
    return assembled(held - sold, probability, profit, discount)


def queue(length: int, discount: float) -> gdl.Mdp:
    """Pay for one of four speeds of service, and for waiting."""
    waiting, speed = np.arange(length)[:, None, None], np.array([0.2, 0.3, 0.4, 0.55])[:, None]
    probability = np.hstack([speed, 0.65 - speed, np.full((4, 1), 0.35)])
    cost = np.sqrt(waiting / length) + speed**2 / 20
    return assembled(np.clip(waiting + np.array([-1, 0, 1]), 0, length - 1), probability, -cost, discount)


def stopping_chain(length: int, discount: float, prize: float = 100) -> gdl.Mdp:
    """Quit, or pay 1 for a step of a walk that drifts towards a prize of that much for each state on the way."""
    here = np.arange(length)[:, None]
    go = np.hstack([here + 1, np.maximum(here - 1, 0)])
    target = np.stack([np.full_like(go, length), go], 1)
    reward = np.stack([np.zeros(go.shape), np.where(go == length, prize * length - 1, -1)], 1)
    return assembled(target, np.array([[1, 0], [0.6, 0.4]]), reward, discount, ends=1)


def shuffled(mdp: gdl.Mdp) -> gdl.Mdp:
    """The same model, which must share no lottery, with its states numbered at random."""
    order = np.random.default_rng(3).permutation(len(mdp.states))
    number, choices = np.argsort(order), items_of(mdp.choice_start, order)
    branches = items_of(mdp.branch_start, choices)
    return attrs.evolve(
        mdp,
        choice_start=starts_of(np.diff(mdp.choice_start)[order]),
        choice_label=mdp.choice_label[choices],
        start_state=number[mdp.start_state],
        branch_start=starts_of(np.diff(mdp.branch_start)[choices]),
        branch_target=number[mdp.branch_target[branches]],
        branch_probability=mdp.branch_probability[branches],
        branch_reward=mdp.branch_reward[branches],
    )


def averaged(mdp: gdl.Mdp) -> gdl.Mdp:
    return attrs.evolve(mdp, objective=gdl.Objective(average=True))


def holding_queue(length: int) -> gdl.Mdp:
    """Pay for one of four speeds of service, and 1 a step for each who waits."""
    waiting, speed = np.arange(length)[:, None, None], np.array([0.2, 0.3, 0.4, 0.55])[:, None]
    probability = np.hstack([speed, 0.65 - speed, np.full((4, 1), 0.35)])
    target = np.clip(waiting + np.array([-1, 0, 1]), 0, length - 1)
    return averaged(assembled(target, probability, -(waiting + 100 * speed**2), 1))


def two_queues(room: int, load: float = 0.7) -> gdl.Mdp:
    """One server picks a queue. Waiting costs 2 in the first, where service is slower, and 1 in the second."""
    first, second = np.divmod(np.arange(room * room, dtype=np.int32)[:, None, None], room)
    moves = np.array([[[1, 0, -1, 0], [1, 0, 0, 0]], [[0, 1, 0, 0], [0, 1, -1, 0]]], np.int32)
    target = np.clip(first + moves[0], 0, room - 1) * room + np.clip(second + moves[1], 0, room - 1)
    rates = np.array([[2 * load, 2.5 * load, 4, 1], [2 * load, 2.5 * load, 5, 0]])
    return averaged(assembled(target, rates / rates.sum(1, keepdims=True), -(2.0 * first + second), 1))


def lot_inventory(capacity: int) -> gdl.Mdp:
    """Order 0, 10, 20 or 30 at a fixed charge, and meet a demand of up to 7. Sales that are missed are lost."""
    stock, order, demand = np.ix_(range(capacity), range(0, 40, 10), range(8))
    held = np.minimum(stock + order, capacity - 1)
    cost = 20 * (order > 0) + 0.3 * held + 9 * np.maximum(demand - held, 0)
    return averaged(assembled(np.maximum(held - demand, 0), np.array([1, 2, 3, 4, 4, 3, 2, 1]) / 20, -cost, 1))


def refill_inventory(capacity: int) -> gdl.Mdp:
    """Wait, or fill the shelf to a quarter, a half or the brim. Demand is up to a fifth of the shelf."""
    levels = np.array([0, capacity // 4, capacity // 2, capacity - 1])
    stock, level, demand = np.ix_(range(capacity), levels, np.random.default_rng(4).integers(0, capacity // 5, 8))
    held = np.maximum(stock, level)
    cost = 0.2 * (held > stock) + (0.1 * held + 5 * np.maximum(demand - held, 0)) / capacity
    return averaged(assembled(np.maximum(held - demand, 0), np.array(1 / 8), -cost, 1))
