"""What policies earn in a game, how far they are from equilibrium, and the game's other forms.

A policy is anything that `read_policy` takes, and is checked. Functions that take `policies` take one, or an array
with a row for each run, and answer in the same shape. An exact game gives fractions. All of them may be called from
several threads.
"""

from gdl.analysis.games.beliefs import Assessment, Trembles, assess, reach_probabilities
from gdl.analysis.games.induction import Equilibrium, path_probabilities, spe_path_probability, subgame_perfect
from gdl.analysis.games.normal import MOST_PROFILES, NormalForm, normal_form, size_refusal, strategy_counts
from gdl.analysis.games.payoffs import best_response, deviation_gains, expected_payoffs, nash_conv
from gdl.analysis.games.sequences import SequenceForm, add_counterfactual_payoffs, fill_plan, sequence_form
from gdl.analysis.games.subgames import subgame_roots
from gdl.analysis.policies import BAD_POLICY, read_policy

__all__ = [
    "BAD_POLICY",
    "MOST_PROFILES",
    "Assessment",
    "Equilibrium",
    "NormalForm",
    "SequenceForm",
    "Trembles",
    "add_counterfactual_payoffs",
    "assess",
    "best_response",
    "deviation_gains",
    "expected_payoffs",
    "fill_plan",
    "nash_conv",
    "normal_form",
    "path_probabilities",
    "reach_probabilities",
    "read_policy",
    "sequence_form",
    "size_refusal",
    "spe_path_probability",
    "strategy_counts",
    "subgame_perfect",
    "subgame_roots",
]
