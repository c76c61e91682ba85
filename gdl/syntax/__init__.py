"""From text to syntax nodes, and back.

`parser` is the way in. Its `reader` feeds the `lexer`'s tokens to Lark's parser of the `grammar`, which calls the
`reductions` that make the `nodes`. `errors` is loaded only after a syntax error. `formatter` writes text again.
"""
