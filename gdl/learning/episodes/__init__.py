"""The shared episode loop. A learner writes its rule; seeds, threads, curves and Ctrl-C are done here.

`games` and `mdps` hold the base classes. Each binds a rule (`rules`) into a loop (`action_loop`,
`strategy_loop`, `mdp_loop`), `training` drives that loop over all the runs, and `study` measures
them, with `curves` and `groups`. `following` runs the same loop under a fixed policy, and `prediction` runs a
learner on a policy's chain.
"""

from gdl.jit.intrinsics import select
from gdl.learning.episodes.action_loop import PlayTree
from gdl.learning.episodes.following import Episodes, follow
from gdl.learning.episodes.games import ActionLearner, StrategyLearner
from gdl.learning.episodes.greedy import best_value, epsilon_greedy
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.mdps import MdpLearner
from gdl.learning.episodes.reinforcement import Reinforcement
from gdl.learning.episodes.sampling import last_within
from gdl.learning.episodes.streams import uniform

__all__ = [
    "ActionLearner",
    "Episodes",
    "Layout",
    "MdpLearner",
    "PlayTree",
    "Reinforcement",
    "StrategyLearner",
    "best_value",
    "epsilon_greedy",
    "follow",
    "last_within",
    "select",
    "uniform",
]
