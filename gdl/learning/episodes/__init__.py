"""The shared episode loop. A learner writes its rule; seeds, threads, curves and Ctrl-C are done here.

`games` and `mdps` hold the base classes. Each binds a rule (`rules`, `minds`) into a loop (`action_loop`,
`strategy_loop`, `mdp_loop`) and gives a `setups.Setup`. `training` drives that loop over all the runs, and `study`
measures them, with `curves` and `groups`. `watching` notes what is played. Several rules or subjects make a `room`,
which `room_loop` seats. `following` samples under a fixed policy, and `prediction` runs a learner on a policy's chain.
`forgone` works out what other actions would have paid, and `playing` how a rule would play next. `replay` takes
observed `histories` through a rule, with `likelihoods`.
"""

from gdl.jit.intrinsics import select
from gdl.learning.episodes.action_loop import PlayTree
from gdl.learning.episodes.following import Episodes, as_plays, follow, follow_tree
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
    "as_plays",
    "best_value",
    "epsilon_greedy",
    "follow",
    "follow_tree",
    "last_within",
    "select",
    "uniform",
]
