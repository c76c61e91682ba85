"""What policies earn in a game, how far they are from equilibrium, and the game's other forms.

A policy is anything that `read_policy` takes, and is checked. Functions that take `policies` take one, or an array
with a row for each run, and answer in the same shape. An exact game gives fractions. All of them may be called from
several threads.
"""

from gdl.analysis.games.beliefs import Assessment, Trembles, assess, reach_probabilities
from gdl.analysis.games.completion import complete_profiles
from gdl.analysis.games.extreme import LARGEST_SQUARE, ExtremeEquilibrium, check_matrix_size, extreme_equilibria
from gdl.analysis.games.induction import Equilibrium, path_probabilities, spe_path_probability, subgame_perfect
from gdl.analysis.games.normal import MOST_PROFILES, NormalForm, normal_form, pure_policy, size_refusal
from gdl.analysis.games.payoffs import best_response, deviation_gains, expected_payoffs, nash_conv, node_reach
from gdl.analysis.games.pivoting import Mixture, best_mixture
from gdl.analysis.games.refinements import Deviation, Verdict, check_equilibrium
from gdl.analysis.games.sequences import SequenceForm, add_counterfactual_payoffs, fill_plan, sequence_form
from gdl.analysis.games.strategies import strategy_counts
from gdl.analysis.games.subgames import subgame_roots
from gdl.analysis.policies import BAD_POLICY, read_policy

__all__ = [
    "BAD_POLICY",
    "LARGEST_SQUARE",
    "MOST_PROFILES",
    "Assessment",
    "Deviation",
    "Equilibrium",
    "ExtremeEquilibrium",
    "Mixture",
    "NormalForm",
    "SequenceForm",
    "Trembles",
    "Verdict",
    "add_counterfactual_payoffs",
    "assess",
    "best_mixture",
    "best_response",
    "check_equilibrium",
    "check_matrix_size",
    "complete_profiles",
    "deviation_gains",
    "expected_payoffs",
    "extreme_equilibria",
    "fill_plan",
    "nash_conv",
    "node_reach",
    "normal_form",
    "path_probabilities",
    "pure_policy",
    "reach_probabilities",
    "read_policy",
    "sequence_form",
    "size_refusal",
    "spe_path_probability",
    "strategy_counts",
    "subgame_perfect",
    "subgame_roots",
]
