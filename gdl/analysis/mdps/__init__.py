"""The values of an MDP with a proven bound, its policies, and its graph.

`optimal_values` and `policy_values` answer most questions. To write a faster solver, subclass `Method`: it guesses
at `Equations` in any way, and they prove how close it came. Everything works through shared lotteries.
"""

from gdl.analysis.mdps.arrays import NO_CHOICE
from gdl.analysis.mdps.equations import Appraisal, Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.horizon import horizon_refusals
from gdl.analysis.mdps.methods import Goal, Guess, Method, Start, policy_iteration
from gdl.analysis.mdps.problems import TOO_LARGE, UNDEFINED_TOTAL
from gdl.analysis.mdps.questions import can_reach, expected_rewards, gaining_loop, paying_choices, reachable
from gdl.analysis.mdps.solution import Solution, Stages, start_value
from gdl.analysis.mdps.values import optimal_values, policy_values
from gdl.analysis.mdps.visits import Occupancy, state_occupancy
from gdl.analysis.mdps.work import Work
from gdl.model.graph import UNREACHED, can_end

__all__ = [
    "NO_CHOICE",
    "TOO_LARGE",
    "UNDEFINED_TOTAL",
    "UNREACHED",
    "Appraisal",
    "Equations",
    "Goal",
    "Guess",
    "MdpGraph",
    "Method",
    "Occupancy",
    "Solution",
    "Stages",
    "Start",
    "Work",
    "can_end",
    "can_reach",
    "expected_rewards",
    "gaining_loop",
    "horizon_refusals",
    "optimal_values",
    "paying_choices",
    "policy_iteration",
    "policy_values",
    "reachable",
    "start_value",
    "state_occupancy",
]
