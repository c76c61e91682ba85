"""Play by the highest `value`. Rules may call these."""

from typing import Any

from gdl.jit.intrinsics import select
from gdl.learning.episodes.streams import uniform

UNROLLED = 4
"""The first few actions get a loop of fixed length. The compiler unrolls that, but not one over `len(actions)`."""


def best_value(actions: Any) -> float:
    """The highest `value` among some actions; 0 if there are none, as at a terminal state."""
    best: float = actions[0].value if len(actions) else 0.0
    for position in range(1, UNROLLED):
        if position < len(actions):
            best = max(best, actions[position].value)
    for position in range(UNROLLED, len(actions)):
        best = max(best, actions[position].value)
    return best


def epsilon_greedy(actions: Any, epsilon: float, run: Any) -> int:
    """With probability `epsilon` any position, else one with the highest `value`, each as likely as the next."""
    mark = uniform(run)
    if mark < epsilon:
        return min(int(mark / epsilon * len(actions)), len(actions) - 1)
    best, chosen, ties = best_value(actions), -1, 0
    for position in range(UNROLLED):
        if position < len(actions):
            tied = actions[position].value == best
            chosen, ties = select(tied, position, chosen), ties + tied
    for position in range(UNROLLED, len(actions)):
        tied = actions[position].value == best
        chosen, ties = select(tied, position, chosen), ties + tied
    if ties > 1:
        for _ in range(int(uniform(run) * ties)):
            chosen -= 1
            while actions[chosen].value != best:
                chosen -= 1
    return chosen


def mostly_greedy(actions: Any, run: Any, opt: Any) -> int:
    return epsilon_greedy(actions, opt.epsilon, run)
