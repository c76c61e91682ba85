"""The words in a Gambit file that its model does not keep."""

import re

from gdl.diagnostics import Source
from gdl.io.gambit.tokens import Tokens

SET_NAMES = "names of information sets"

# Each pattern is over the letters of `Tokens`, and matches just the string.
_DESCRIPTION = {"description": b"(?<=})s"}
_REMARKS = {
    "EFG": _DESCRIPTION
    | {
        "names of nodes": b"(?<=[pct])s",
        SET_NAMES: b"(?<=psnn)s",
        "names of chance moves": b"(?<=csn)s",
        "names of outcomes": b"(?<=n)s(?={n)",
    },
    "NFG": _DESCRIPTION | {"names of outcomes": b"(?<={)s(?=n)"},
}


def remarks_in(source: Source) -> list[str]:
    """Which kinds of remark a valid file has."""
    tokens = Tokens.of(source)
    return [
        kind
        for kind, pattern in _REMARKS[tokens.span(0).text].items()
        if any(tokens.strings(match.start() for match in re.finditer(pattern, tokens.letters)))
    ]
