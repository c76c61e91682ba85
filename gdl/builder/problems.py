"""What can be wrong with a file that parses."""

from gdl.diagnostics import Problem, Severity

_GAME = "game\nplayers A\n"
_DUEL = "game\nplayers A, B\n"
_MDP = "mdp\ndiscount 0.9\n"
_SHOP = _MDP + "start shop\nstate shop = choose { work -> reward 1 then shop; sell -> (5) }\n"
_MOVE = "A { l -> (1); r -> (2) }"
_TABLE = "table {\n  state action next prob reward\n  u go u 1 1\n}\n"


def _problem(code: str, name: str, summary: str, text: str, bad: str, good: str, level: Severity = "error") -> Problem:
    """A problem whose two examples are `text` with `bad` or `good` in place of its `@`."""
    bad, good = (text.replace("@", part).rstrip() + "\n" for part in (bad, good))
    return Problem(code, name, summary, severity=level, bad=bad, good=good)


_PAYS = _GAME + "start A { l -> (@); r -> (0.5) }"

# Names and declarations.

UNDEFINED_NAME = _problem(
    "N001", "undefined-name", "A name is not declared above, or not at all.",
    _GAME + "let prize = 3\nstart A { l -> (@); r -> (2) }", "prise", "prize",
)  # fmt: skip
UNDEFINED_RULE = _problem(
    "N002", "undefined-rule", "A step names a node or state that is not declared.",
    _GAME + f"start @\nnode turn = {_MOVE}", "trun", "turn",
)  # fmt: skip
BARE_PAYOFF = _problem(
    "N003", "bare-payoff", "A payoff lacks its parentheses, so it reads as the name of a rule.",
    _GAME + "start A { l -> @; r -> (2) }", "3", "(3)",
)  # fmt: skip
UNQUOTED_STRING = _problem(
    "N004", "unquoted-string", "A word that is not declared stands where a string was probably meant.",
    _GAME + 'let kind = "high"\nstart A { l -> (if kind == @ then 3 else 1); r -> (2) }', "high", '"high"',
)  # fmt: skip
ARGUMENT_COUNT = _problem(
    "N005", "argument-count", "A rule or function is given the wrong number of arguments.",
    _GAME + "start turn@\nnode turn(k) = A { l -> (k); r -> (2) }", "", "(1)",
)  # fmt: skip
DECLARED_TWICE = _problem(
    "N006", "declared-twice", "Something is declared twice.",
    _GAME + "let prize = 3\n@start A { l -> (prize); r -> (2) }", "let prize = 4\n", "",
)  # fmt: skip
WRONG_KIND = _problem(
    "N007", "wrong-kind", "A declaration or step belongs to another kind of model.",
    _GAME + f"@start {_MOVE}", "discount 0.9\n", "",
)  # fmt: skip
MISSING_DECLARATION = _problem(
    "N008", "missing-declaration", "The file lacks `players`, `start` or `discount`.",
    f"game\n@start {_MOVE.replace('A', '1')}", "", "players 1\n",
)  # fmt: skip
AMBIGUOUS_LABEL = _problem(
    "N009", "ambiguous-label", "A bare label is also a variable, so it could be the word or the value.",
    _GAME + "start turn(1)\nnode turn(c) = A { @ -> (c); r -> (2) }", "c", '"c"',
)  # fmt: skip
MISSING_LABEL = _problem(
    "N010", "missing-label", "A lottery that players see has no labels, in a game that hides moves.",
    _GAME + "start chance { @1/4 -> A hidden { l -> (1); r -> (2) }; dry: _ -> (3) }", "", "wet: ",
)  # fmt: skip
LABEL_COUNT = _problem(
    "N011", "label-count", "A branch needs one label, or one for each player of a `together`.",
    _GAME + "start A { @ -> (1); r -> (2) }", "l, m", "l",
)  # fmt: skip
UNKNOWN_PROPERTY = _problem(
    "N012", "unknown-property", "`expect` names a property that this kind of model does not have.",
    _GAME + f"expect @\nstart {_MOVE}", "generik", "generic",
)  # fmt: skip
RESERVED_RULE = _problem(
    "N013", "reserved-rule", "A rule is named `end`, which is the terminal state's name.",
    _MDP + "start @\nstate @ = choose { l -> (1); r -> (2) }", '"end"', "last",
)  # fmt: skip
NOT_A_VALUE = _problem(
    "N014", "value-or-function", "A function is used as a value, or a value is called.",
    _GAME + "let xs = [3, 4]\nstart A { l -> (xs@); r -> (2) }", "(0)", "[0]",
)  # fmt: skip
UNMET_REQUIREMENT = _problem(
    "N015", "unmet-requirement", "The condition of a `require` is false.",
    _GAME + "param prize = @\nrequire prize > 0\nstart A { l -> (prize); r -> (2) }", "0", "3",
)  # fmt: skip
UNMET_EXPECTATION = _problem(
    "N016", "unmet-expectation", "The model lacks a property that the file expects.",
    _GAME + "expect generic\nstart A { l -> (@); r -> (2) }", "2", "1",
)  # fmt: skip
MISPLACED_DATA = _problem(
    "N017", "misplaced-data", "`column` or `matrix` is outside a top-level `let` or `param`, or has no literal path.",
    _GAME + "param xs = [3]\nstart A { l -> (xs[0]); r -> (@) }", 'column("pay.csv", "r")[0]', "2",
)  # fmt: skip

# Values.

WRONG_VALUE = _problem("V001", "wrong-value", "A value is of the wrong kind for its place.", _PAYS, '1 + "2"', "1 + 2")
NOT_A_CONDITION = _problem(
    "V002", "not-a-condition", "A condition is neither true nor false.", _PAYS, "if 1 then 2 else 3", "2"
)
MIXED_COMPARISON = _problem(
    "V003", "mixed-comparison", "Values of different kinds are compared.", _PAYS, 'if 1 == "1" then 2 else 3', "2"
)
UNDEFINED_RESULT = _problem(
    "V004", "undefined-result", "An operation has no result for these values, such as 1/0.", _PAYS, "1 / 0", "1 / 4"
)
OUT_OF_RANGE = _problem("V005", "index-out-of-range", "An index is outside its list.", _PAYS, "[3, 4][2]", "[3, 4][1]")
INEXACT_VALUE = _problem(
    "V006", "inexact-value", "A floating-point number stands where an exact one is needed.",
    _GAME + "start A { bid(@) -> (1); r -> (2) }", "sqrt(2)", "floor(sqrt(2))",
)  # fmt: skip
UNPACK_COUNT = _problem(
    "V007", "unpack-count", "A list does not have one item for each name of its pattern.",
    _GAME + "let [a, b] = [@]\nstart A { l -> (a); r -> (b) }", "1, 2, 3", "1, 2",
)  # fmt: skip
PAST_FLOAT = _problem(
    "V008", "too-large-to-store", "A number is too large for floating point.", _PAYS, "10^400", "10^4"
)

# Moves, in games above all.

NO_BRANCH = _problem(
    "G001", "no-branch", "A move has no branch.", _GAME + "start A { for k in 1..@ { k -> (k) } }", "0", "2"
)
REPEATED_LABEL = _problem(
    "G002", "repeated-label", "Two branches of one move have the same label.",
    _GAME + "start A { l -> (1); @ -> (2) }", "l", "r",
)  # fmt: skip
MISPLACED_REST = _problem(
    "G003", "misplaced-rest", "`_` is the probability of a branch that is not the last.",
    _GAME + f"start chance {{ a: @ -> {_MOVE}; b: 1/4 -> (3) }}", "_", "3/4",
)  # fmt: skip
ENDLESS_CALL = _problem(
    "G004", "endless-call", "A call leads back to itself with no state between.",
    _GAME + "start turn\nnode turn = A { l -> (1); r -> @ }", "turn", "(2)",
)  # fmt: skip
NOT_A_PLAYER = _problem(
    "G005", "not-a-player", "A value that is not a player stands where one is wanted.",
    _GAME + "start turn(@)\nnode turn(me) = me { l -> (1); r -> (2) }", "0", "A",
)  # fmt: skip
REPEATED_PLAYER = _problem(
    "G006", "repeated-player", "A player is named twice in one payoff or one `together`.",
    _DUEL + "start A { l -> (A: 1, @: 2); r -> B { x -> (3, 4); y -> (5, 6) } }", "A", "B",
)  # fmt: skip
PAYOFF_COUNT = _problem(
    "G007", "payoff-count", "A payoff does not have one amount for each player.", _PAYS, "1, 2", "1"
)
MISSING_COMBINATION = _problem(
    "G008", "missing-combination", "A `together` leaves out a combination of its players' actions.",
    _DUEL + "start together A, B {\n  u, l -> (1, 2)\n  u, r -> (4, 3)\n  d, l -> (6, 8)\n@}", "", "  d, r -> (2, 5)\n",
)  # fmt: skip
DIFFERENT_ACTIONS = _problem(
    "G009", "different-actions", "Two decisions of one information set offer different actions.",
    _GAME + f"start uniform hidden {{\n  x -> {_MOVE}\n  y -> A {{ l -> (5); @ -> (3) }}\n}}", "m", "r",
)  # fmt: skip
FORGETTING = _problem(
    "G010", "forgetting", "`knows` makes a player forget, and the file does not expect it.",
    _GAME + "@start A knows (0) {\n  exit -> (0)\n  on -> A knows (0) { exit -> (4); on -> (1) }\n}",
    "", "expect imperfect_recall\n", "warning",
)  # fmt: skip
POLICY_PEEKS = _problem(
    "G011", "policy-peeks", "A policy plays differently at two decisions of one information set.",
    _GAME + "start uniform hidden { x -> guess(1); y -> guess(2) }\nnode guess(k) = A { l -> (k); r -> (5 - k) }\n"
    "policy lucky { @_ -> r }", "guess(2) -> l; ", "",
)  # fmt: skip

# Markov decision processes and stochastic games.

CHANCE_BEFORE_CHOOSE = _problem(
    "D001", "chance-before-choose", "A lottery comes before a state's decision.",
    _MDP + "start day\n@ offer(w) = choose { take -> (w); wait -> day }",
    "state day = uniform { for w in 1..3 { w -> offer(w) } }\nnode",
    "node day = uniform { for w in 1..3 { w -> offer(w) } }\nstate",
)  # fmt: skip
SECOND_CHOOSE = _problem(
    "D002", "second-choose", "A second decision comes before the next state.",
    _MDP + "start a\nstate a = choose { stop -> (1); on -> b }\n@ b = choose { l -> (2); r -> (3) }", "node", "state",
)  # fmt: skip
BAD_START = _problem(
    "D003", "bad-start", "In a model with states, `start` is not a state or a lottery over states.",
    _SHOP.replace("start ", "start @"), "reward 1 then ", "",
)  # fmt: skip
BAD_DISCOUNT = _problem(
    "D004", "bad-discount", "The discount is not a number from 0 to 1.", _SHOP.replace("0.9", "@"), "90", "0.9"
)
BAD_HORIZON = _problem(
    "D005", "bad-horizon", "The horizon is not a whole number from 1 up.", _SHOP + "horizon @", "2.5", "3"
)
STATE_WITHOUT_CHOICE = _problem(
    "D006", "state-without-choice", "A state with no `choose` takes a step, and was probably meant as a `node`.",
    _MDP + "start offer(1)\nstate offer(w) = choose { take -> (w); wait -> draw }\n"
    "@ draw = uniform { for w in 1..9 { w -> offer(w) } }", "state", "node", "warning",
)  # fmt: skip
UNCOVERED_STATE = _problem(
    "D007", "uncovered-state", "No branch of a policy matches a state, or a decision of a player it covers.",
    _MDP + "start s(1)\nstate s(k) = choose { stop -> (k); on -> s(3 - k) }\npolicy lazy { s(@) -> stop }", "1", "_",
)  # fmt: skip
ACTION_NOT_OFFERED = _problem(
    "D008", "action-not-offered", "A policy picks an action that is not on offer.",
    _SHOP + "policy busy { _ -> @ }", "wrok", "work",
)  # fmt: skip
BINDS_CONSTANT = _problem(
    "D009", "binds-constant", "A policy's pattern binds the name of a constant, so it would match every value.",
    _MDP + "let top = 2\nstart s(1)\nstate s(k) = choose { stop -> (k); on -> s(top) }\n"
    "policy patient { s(@) -> stop; _ -> on }", "top", "2",
)  # fmt: skip
UNMATCHED_BRANCH = _problem(
    "D010", "unmatched-branch", "A branch of a policy or of `final` never applies.",
    _SHOP + "policy busy { _ -> work@ }", "; shop -> sell", "", "warning",
)  # fmt: skip
UNKNOWN_START = _problem(
    "D011", "unknown-start", "`start` names a state that is not in the table.", _MDP + "start @\n" + _TABLE, "v", "u"
)
LOST_REST = _problem(
    "D012", "lost-remainder", "At discount 1, play can end only by a `_` that is lost in floating-point rounding.",
    "mdp\ndiscount 1\nstart s\nstate s = chance { @ }",
    "1 - exp(-40) -> reward 1 then s; _ -> end", "exp(-4) -> end; _ -> reward 1 then s",
)  # fmt: skip
NO_COST = _problem(
    "D013", "minimize-without-cost", "A file has `minimize` and rewards, but no cost.",
    _MDP + "minimize\nstart s\nstate s = choose { bus -> @ 7 then end; walk -> @ 3 then s }", "reward", "cost",
)  # fmt: skip
FINAL_WITHOUT_HORIZON = _problem(
    "D014", "final-without-horizon", "`final` has no effect, since there is no `horizon`.",
    _SHOP + "@final { shop -> (2) }", "", "horizon 3\n", "warning",
)  # fmt: skip
ENDLESS_PLAY = _problem(
    "D020", "endless-play", "At discount 1, the players of a stochastic game can keep play going for ever.",
    _DUEL + "@start s\nstate s = A { stay -> reward (1, 0) then s; go -> (0, 1) }", "", "discount 0.9\n",
)  # fmt: skip

# Limits.

TOO_LARGE = _problem(
    "X001", "model-too-large", "The model has more nodes or transitions than `--max-size`.",
    _GAME + "start turn(@, 0)\nnode turn(k, won) =\n  if k == 0 then (won)\n"
    "  else A { l -> turn(k - 1, won + 1); r -> turn(k - 1, won) }", "100", "1",
)  # fmt: skip
TOO_DEEP = _problem(
    "X002", "calls-too-deep", "Calls go more than a million deep.",
    _GAME + "start count(3)\nnode count(k) = if k == 0 then " + _MOVE + " else count(k @ 1)", "+", "-",
)  # fmt: skip
TOO_MANY_ITEMS = _problem(
    "X003", "too-many-items", "A list or loop has more than ten million items.", _PAYS, "sum(1..10^9)", "sum(1..10)"
)
TOO_MANY_BITS = _problem("X004", "number-too-large", "A number needs more than 100,000 bits.", _PAYS, "9^9^9", "9^9")
TOO_MUCH_WORK = _problem(
    "X005", "too-much-work", "Evaluation takes far more steps or memory than a model of `--max-size` needs.",
    _GAME + "let xs = 1..@\nstart A { l -> (sum(len(xs + [x]) for x in xs)); r -> (2) }", "10^6", "10",
)  # fmt: skip
