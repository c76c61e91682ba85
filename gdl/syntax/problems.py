"""What can be wrong with the text of a `.game` file."""

from gdl.diagnostics import Problem

MAX_NESTING = 10_000


def _slip(code: str, name: str, summary: str, bad: str, good: str) -> Problem:
    return Problem(code, name, summary, bad=f"game\nplayers A\n{bad}", good=f"game\nplayers A\n{good}")


UNEXPECTED = _slip("S001", "unexpected-text", "The text does not fit the grammar.", "start (1 + * 2)", "start (1 + 2)")
NO_HEADING = Problem(
    "S002",
    "missing-heading",
    "A file does not begin with `game` or `mdp`.",
    bad="players A\nstart (1)",
    good="game\nplayers A\nstart (1)",
)
UNKNOWN_DECLARATION = _slip(
    "S003",
    "unknown-declaration",
    "A line outside any braces does not begin with a declaration's keyword.",
    "prize = 3\nstart (prize)",
    "let prize = 3\nstart (prize)",
)
UNCLOSED = _slip(
    "S004",
    "unclosed-bracket",
    "A brace, bracket or parenthesis is never closed.",
    "start A {\n  left -> (1)\n  right -> (2)",
    "start A {\n  left -> (1)\n  right -> (2)\n}",
)
UNOPENED = _slip(
    "S005",
    "unopened-bracket",
    "A move has no `{`, or a closing bracket has nothing to close.",
    "start A\n  left -> (1)\n  right -> (2)\n}",
    "start A {\n  left -> (1)\n  right -> (2)\n}",
)
LONE_BRACE = _slip(
    "S006",
    "brace-on-its-own-line",
    "A `{` starts a line, so the line break has already ended the move.",
    "start A\n{\n  left -> (1)\n  right -> (2)\n}",
    "start A {\n  left -> (1)\n  right -> (2)\n}",
)
NO_ARROW = _slip(
    "S007",
    "missing-arrow",
    "A branch has no `->` between its label and its step.",
    "start A { left (1); right -> (2) }",
    "start A { left -> (1); right -> (2) }",
)
NO_BREAK = _slip(
    "S008",
    "branch-separator",
    "Branches have a comma, or nothing, between them.",
    "start A { left -> (1), right -> (2) }",
    "start A { left -> (1); right -> (2) }",
)
BARE_PAYOFF = _slip(
    "S009",
    "payoff-without-parentheses",
    "An amount stands where a step should.",
    "start A { left -> 2 * 3; right -> (2) }",
    "start A { left -> (2 * 3); right -> (2) }",
)
BRACED_IF = _slip(
    "S010",
    "if-with-braces",
    "`if c { } else { }` stands for a step, or `else` follows a block of branches.",
    "start if 1 < 2 { (1) } else { (2) }",
    "start if 1 < 2 then (1) else (2)",
)
SINGLE_EQUALS = _slip(
    "S011",
    "assignment-in-condition",
    "`=` stands for `==`.",
    "param n = 2\nstart if n = 2 then (1) else (0)",
    "param n = 2\nstart if n == 2 then (1) else (0)",
)
WRONG_QUOTES = _slip(
    "S012",
    "wrong-quotes",
    "A string has curly or single quotes, or is not closed on its line.",
    "start A { “stay out” -> (1); enter -> (2) }",
    'start A { "stay out" -> (1); enter -> (2) }',
)
FOREIGN_SIGN = _slip(
    "S013",
    "foreign-sign",
    "A sign or character is from another language or from a word processor.",
    "start (2 ** 3)",
    "start (2 ^ 3)",
)
NEEDS_QUOTES = _slip(
    "S014",
    "label-needs-quotes",
    "A label is a keyword, or is not a single word.",
    "start A { for -> (1); against -> (2) }",
    'start A { "for" -> (1); against -> (2) }',
)
BAD_LABEL = _slip(
    "S015",
    "bad-label",
    "A label is not a word, a string, a number or `word(values)`.",
    "start chance { 1 + 1: 1/2 -> (1); other: _ -> (2) }",
    "start chance { sum(1 + 1): 1/2 -> (1); other: _ -> (2) }",
)
INCOMPLETE_STEP = _slip(
    "S016",
    "incomplete-step",
    "An `if` lacks its `then` or `else`, or a `reward`, `show` or `->` lacks the step after it.",
    "start reward 1",
    "start reward 1 then end",
)
FOREIGN_FORM = _slip(
    "S017",
    "foreign-form",
    "A declaration, block, condition or number is written as in another language.",
    "start (1 if 2 > 1 else 0)",
    "start (if 2 > 1 then 1 else 0)",
)
TOO_DEEP = Problem(
    "X102",
    "nested-too-deep",
    f"The text is nested more than {MAX_NESTING:,} levels deep.",
    bad=f"game\nplayers A\nstart {'(' * 2 * MAX_NESTING}1{')' * 2 * MAX_NESTING}",
    good="game\nplayers A\nstart (1)",
)
