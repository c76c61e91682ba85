"""Naming the mistake behind a syntax error, and going on after it.

`site` describes the place, `slips` says what went wrong there, and `recovery` finds where to parse on.
"""
