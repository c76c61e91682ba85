"""What can go wrong with a sweep as a whole. A cell's own error goes in its row."""

from gdl.diagnostics import Problem

CHANGED = Problem("C001", "changed-sweep", "A folder holds a sweep of another model, or with other settings.")
NOT_A_SWEEP = Problem("C002", "not-a-sweep", "A folder is neither empty nor a sweep that this release can read.")
NO_CLUSTER = Problem(
    "C003", "no-cluster", "Dask is not installed, its scheduler is out of reach, or it has no workers."
)
UNFIT_WORKER = Problem("C004", "unfit-worker", "A worker lacks gdl or a plugin, or has another version of it.")
OTHER_LIBRARY = Problem(
    "C005", "other-library", "A worker has another version of a numerical library.", severity="warning"
)
FAILED_CELLS = Problem("C006", "failed-cells", "Some cells of a sweep failed.", severity="warning")
CANNOT_SEND = Problem("C007", "cannot-send", "A learner or a model cannot be sent to another process.")
TOO_MANY_COLUMNS = Problem("C008", "too-many-columns", "What a sweep is asked to keep does not fit in a table's row.")
NOTHING_KEPT = Problem("C009", "nothing-kept", "No result has numbers under a key to keep.", severity="warning")
UNCHECKED_CODE = Problem(
    "C010", "unchecked-code", "A sweep cannot tell whether a learner's code has changed.", severity="warning"
)
