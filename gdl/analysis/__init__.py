"""The mathematics that any learner may use: `games` for trees, `mdps` for decision problems, and `stochastic`."""

from gdl.analysis.games import *  # noqa: F403
from gdl.analysis.mdps import *  # noqa: F403
from gdl.analysis.profiles import (  # noqa: F401
    best_response,
    deviation_gains,
    expected_payoffs,
    nash_conv,
)
from gdl.analysis.stochastic import *  # noqa: F403
