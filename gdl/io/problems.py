"""What can go wrong on the way to or from another format."""

from gdl.diagnostics import Problem

MALFORMED = Problem("I001", "malformed-gambit-file", "An .efg or .nfg file does not follow Gambit's format.")
CONTRADICTORY = Problem(
    "I002", "contradictory-gambit-file", "An .efg file describes an information set or outcome in two ways, or in none."
)
RELABELLED = Problem(
    "I003",
    "relabelled-actions",
    "The nodes of an information set in an .efg file label its actions differently.",
    severity="warning",
)
TOO_LARGE = Problem("I004", "too-large", "A model is too large to read, or to hold in the form asked for.")
BAD_DATA = Problem("I005", "bad-data", "Rows, arrays or an environment do not describe a model.")
BAD_SETTING = Problem("I006", "bad-setting", "The objective or start given with a table is missing or out of range.")
WRONG_KIND = Problem("I007", "wrong-kind", "A format cannot hold this kind of model.")
NOT_CARRIED = Problem("I008", "not-carried", "A format has no place for some part of a model.", severity="warning")
MISSING_EXTRA = Problem("I009", "missing-extra", "Gymnasium or PettingZoo is not installed.")
NO_FINAL_VALUES = Problem("I010", "no-final-values", "A format has no place for what states are worth at the horizon.")

RENAME_REWARD = "if its numbers are costs, head their column `cost`; if not, leave out `minimize`"
