"""What can go wrong in a fit."""

from gdl.diagnostics import Problem

NO_PREDICTION = Problem("FIT001", "no-prediction", "A learner does not say how likely each choice is.")
IMPOSSIBLE_CHOICE = Problem(
    "FIT002", "impossible-choice", "A learner gives probability 0 to a choice in the data.", severity="warning"
)
NO_OBSERVATIONS = Problem("FIT003", "no-observations", "The data hold no choice between two or more actions.")
NOT_CONVERGED = Problem(
    "FIT004", "not-converged", "The likelihood was still rising when the search ended.", severity="warning"
)
