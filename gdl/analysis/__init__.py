"""The mathematics that any learner may use: `games` for trees, and `mdps` for decision problems."""

from gdl.analysis.games import *  # noqa: F403
from gdl.analysis.mdps import *  # noqa: F403
