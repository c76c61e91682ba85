"""What the language server reports of its own."""

from gdl.diagnostics import Problem

NOT_FULLY_CHECKED = Problem(
    "X103",
    "not-fully-checked",
    "A model is past the language server's budget, so only its text is checked.",
    severity="note",
)
