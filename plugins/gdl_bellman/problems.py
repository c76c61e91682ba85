"""What these learners refuse, and warn of."""

import gdl

UNDEFINED_TOTAL = gdl.Problem("BEL001", "undefined-total", "At discount 1, some total reward does not exist.")
BAD_POLICY = gdl.Problem("BEL002", "bad-policy", "A policy is unknown, incomplete, or not made of probabilities.")
TOO_LARGE = gdl.Problem("BEL003", "too-large", "The stages would not fit in memory, or the values in a float.")
TOLERANCE_MISSED = gdl.Problem(
    "BEL004", "tolerance-missed", "The proven error bound is above the tolerance.", severity="warning"
)
CUT_SHORT = gdl.Problem(
    "BEL005", "cut-short", "Episodes were cut while they could still earn rewards.", severity="warning"
)
