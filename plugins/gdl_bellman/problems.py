"""What these learners warn of."""

import gdl

TOLERANCE_MISSED = gdl.Problem(
    "BEL004", "tolerance-missed", "The proven error bound is above the tolerance.", severity="warning"
)
