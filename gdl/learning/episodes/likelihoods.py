"""The probabilities of one decision, in compiled code, for each way in which a rule can state them.

Each way has a function that fills `into` with all of them, and one that gives the logarithm of the chosen one's.
Both give NaN where the records allow no choice.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gdl.jit.kernels import Kernel
from gdl.learning.episodes.playing import is_distribution
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import LARGEST_TOTAL, largest_log_weight
from gdl.model.arrays import Floats

probabilities: Any = None  # bound for each learner


def stating(rules: Rules) -> dict[str, Kernel[Any]]:
    """For `Kernel.bind`: a learner's `log_probability` and `fill_probabilities`."""
    ways = {
        "weight": (_log_of_weight, _fill_from_weights),
        "log_weight": (_log_of_log_weight, _fill_from_log_weights),
        None: (_log_of_stated, _fill_nothing),
    }
    log, fill = (Kernel(function, forceinline=True) for function in ways[rules.decisive])
    return {"log_probability": log.bind(probabilities=rules.kernels().get("probabilities")), "fill_probabilities": fill}


def _total_weight(actions: Any) -> float:
    total = 0.0
    for position in range(len(actions)):
        total += actions[position].weight if actions[position].weight >= 0 else math.nan
    return total if 0 < total < LARGEST_TOTAL else math.nan


def _log_of_weight(actions: Any, chosen: int, into: Floats, opt: Any, run: Any) -> Any:
    weight, total = actions[chosen].weight, _total_weight(actions)
    share = weight / total
    return np.log(share) if share > 1e-300 else np.log(weight) - np.log(total)


def _fill_from_weights(actions: Any, into: Floats, opt: Any, run: Any) -> None:
    total = _total_weight(actions)
    for position in range(len(actions)):
        into[position] = actions[position].weight / total


def _log_of_log_weight(actions: Any, chosen: int, into: Floats, opt: Any, run: Any) -> Any:
    """Measured from the chosen action, which saves an `exp` and a pass; and if that overflows, from the likeliest."""
    own, total = actions[chosen].log_weight, 1.0
    for other in range(len(actions) - 1):
        total += np.exp(actions[other + (other >= chosen)].log_weight - own)
    if total < LARGEST_TOTAL and abs(own) < math.inf:
        return -np.log(total)
    largest = largest_log_weight(actions)
    return own - largest - np.log(_total_from(actions, largest))


def _total_from(actions: Any, largest: float) -> float:
    total = 0.0
    for position in range(len(actions)):
        total += np.exp(actions[position].log_weight - largest)
    return total


def _fill_from_log_weights(actions: Any, into: Floats, opt: Any, run: Any) -> None:
    largest = largest_log_weight(actions)
    total = _total_from(actions, largest)
    for position in range(len(actions)):
        into[position] = np.exp(actions[position].log_weight - largest) / total


def _log_of_stated(actions: Any, chosen: int, into: Floats, opt: Any, run: Any) -> Any:
    for position in range(len(into)):
        into[position] = 0.0
    probabilities(actions, into, opt, run)
    return np.log(into[chosen]) if is_distribution(into) else math.nan


def _fill_nothing(actions: Any, into: Floats, opt: Any, run: Any) -> None:
    """`_log_of_stated` has filled it."""
