"""From text to syntax nodes, and back.

`automaton` holds the grammar's tables, `machine` runs them over the `lexer`'s tokens, and `reductions` make the
`nodes`. Only after an error are `site`, `slips` and `recovery` loaded, to name it and go on.
"""
