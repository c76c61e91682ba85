"""What these learners warn of."""

import gdl

TOLERANCE_MISSED = gdl.Problem(
    "BEL004", "tolerance-missed", "The proven error bound is above the tolerance.", severity="warning"
)
FEW_DIGITS = gdl.Problem(
    "BEL005", "few-digits", "A chain mixes so slowly that rounding reaches the printed digits.", severity="warning"
)
