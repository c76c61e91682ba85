"""What can be wrong with the text of a table. Faults in what it says are in `gdl.model.rows`."""

from gdl.diagnostics import Problem


def _table(*lines: str) -> str:
    return "mdp\ndiscount 0.9\ntable {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


_HEADER = "state  action  next  prob  reward"
_GOOD = _table(_HEADER, "idle   wait    idle  1     2")

BAD_HEADER = Problem(
    "T010",
    "table-header",
    "A table's header lacks a column, repeats one, or names one that does not exist.",
    bad=_table("state  action  next  prob  rewrd", "idle   wait    idle  1     2"),
    good=_GOOD,
)
NO_ROWS = Problem("T011", "empty-table", "A table has no rows.", bad=_table(_HEADER), good=_GOOD)
CELL_COUNT = Problem(
    "T012",
    "cell-count",
    "A row has more or fewer cells than the header.",
    bad=_table(_HEADER, "idle   wait    idle  1     5 - 3"),
    good=_table(_HEADER, "idle   wait    idle  1     (5 - 3)"),
)
BAD_CELL = Problem(
    "T013",
    "bad-cell",
    "A cell is empty, or does not hold what its column needs.",
    bad=_table("state, action, next, prob, reward", "idle,  wait,   idle, ,     2"),
    good=_table("state, action, next, prob, reward", "idle,  wait,   idle, 1,    2"),
)
AMBIGUOUS_NUMBER = Problem("T014", "ambiguous-number", "A cell of a CSV file can be read as two different numbers.")
IGNORED_COLUMN = Problem(
    "T015", "ignored-column", "A CSV file has a column that is not part of an MDP.", severity="warning"
)
LARGE_TABLE = Problem("T016", "large-table", "A table has more rows than the limit on transitions.")
BAD_MATRIX = Problem("T018", "bad-matrix", "A CSV file is not laid out as a payoff matrix, nor as the table of an MDP.")
TWO_SPELLINGS = Problem(
    "T017",
    "two-spellings",
    "A column of names has one number in two spellings, such as 1.1 and 1.10.",
    bad=_table(_HEADER, "1.1    work    1.10  1     2", "1.10   rest    1.1   1     0"),
    good=_table(_HEADER, "v1.1   work    v1.10 1     2", "v1.10  rest    v1.1  1     0"),
)
