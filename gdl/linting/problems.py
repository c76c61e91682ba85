"""What the built-in rules look for."""

from gdl.diagnostics import Problem

_GAME = "game\nplayers A\n"
_CHOICE = "start A { left -> (1); right -> (2) }"

UNUSED_PARAMETER = Problem(
    "W101",
    "unused-parameter",
    "Nothing uses a `param`, so setting it changes nothing.",
    severity="warning",
    bad=f"{_GAME}param cost = 3\n{_CHOICE}",
    good=f"{_GAME}param cost = 3\nstart A {{ left -> (1); right -> (2 - cost) }}",
)
UNUSED_CONSTANT = Problem(
    "W102",
    "unused-constant",
    "Nothing uses a constant or function made by `let`.",
    severity="warning",
    bad=f"{_GAME}let prize = 5\n{_CHOICE}",
    good=f"{_GAME}let prize = 5\nstart A {{ left -> (1); right -> (prize) }}",
)
UNUSED_RULE = Problem(
    "W103",
    "unused-rule",
    "No chain of calls leads from `start` to a `node` or `state`.",
    severity="warning",
    bad=f"{_GAME}node again = A {{ stop -> (0); go -> (3) }}\n{_CHOICE}",
    good=f"{_GAME}node again = A {{ stop -> (0); go -> (3) }}\nstart A {{ left -> (1); right -> again }}",
)
UNUSED_PLAYER = Problem(
    "W104",
    "unused-player",
    "A player is never named, never moves, and gets the same whatever happens.",
    severity="warning",
    bad="game\nplayers A, B\nstart A { left -> (1, 0); right -> (2, 0) }",
    good=_GAME + _CHOICE,
)
_TABLE = "mdp\ndiscount 0.9\ntable {{\n  s     a     next  p  r\n  low   wait  {}  1  0\n  high  wait  low   1  1\n}}"
UNREACHABLE_STATE = Problem(
    "W105",
    "unreachable-state",
    "A table lists a state that cannot be reached from the start.",
    severity="warning",
    bad=_TABLE.format("low "),
    good=_TABLE.format("high"),
)
STATE_CANNOT_END = Problem(
    "W106",
    "state-cannot-end",
    "At discount 1, with no horizon, no terminal state can be reached from some state.",
    severity="warning",
    bad="mdp\ndiscount 1\nstart lost\nstate lost = choose { wander -> reward -1 then lost }",
    good="mdp\ndiscount 1\nstart lost\nstate lost = choose { wander -> reward -1 then lost; ask -> (-5) }",
)
ENDLESS_REWARD = Problem(
    "W107",
    "endless-reward",
    "At discount 1, with no horizon, some policy is paid for ever, so values are infinite.",
    severity="warning",
    bad="mdp\ndiscount 1\nstart well\nstate well = choose { pump -> reward 1 then well; quit -> end }",
    good="mdp\ndiscount 0.9\nstart well\nstate well = choose { pump -> reward 1 then well; quit -> end }",
)
UNKNOWN_CODE = Problem(
    "W108",
    "unknown-code",
    "A `# gdl: ignore[…]` comment is malformed, or names no rule.",
    severity="warning",
    bad=f"{_GAME}start A {{ only -> (1) }}  # gdl: ignore[single-options]",
    good=f"{_GAME}start A {{ only -> (1) }}  # gdl: ignore[single-option]",
)
RULE_FAILED = Problem("W109", "rule-failed", "A lint rule raised an exception, and is skipped.", severity="warning")
PAYOFF_TIE = Problem(
    "H001",
    "payoff-tie",
    "A player gets the same at two ends, so the game is not generic.",
    severity="note",
    bad="game\nplayers A, B\nstart A { left -> (1, 2); right -> (1, 3) }",
    good="game\nplayers A, B\nstart A { left -> (1, 2); right -> (0, 3) }",
)
DOMINATED_ACTION = Problem(
    "H002",
    "dominated-action",
    "One action pays less than another, whatever else happens.",
    severity="note",
    bad=f"{_GAME}start uniform hidden {{\n  rain -> A {{ walk -> (0); drive -> (2) }}\n"
    "  sun -> A { walk -> (1); drive -> (3) }\n}",
    good=f"{_GAME}start uniform hidden {{\n  rain -> A {{ walk -> (0); drive -> (2) }}\n"
    "  sun -> A { walk -> (4); drive -> (3) }\n}",
)
SINGLE_OPTION = Problem(
    "H003",
    "single-option",
    "A move never has more than one action.",
    severity="note",
    bad=f"{_GAME}start A {{ only -> (1) }}",
    good=_GAME + _CHOICE,
)
