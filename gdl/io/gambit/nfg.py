"""Reading `.nfg` files, as trees in which each player moves once and sees nothing."""

import re
from functools import partial
from itertools import accumulate
from operator import mul

import numpy as np

from gdl.diagnostics import Source
from gdl.io.gambit.tokens import NUMBER, OPEN, Tokens, distinct
from gdl.io.problems import MALFORMED, TOO_LARGE
from gdl.io.simultaneous import simultaneous_game
from gdl.model.arrays import Numbers, to_fractions
from gdl.model.game import GameTree

_STRATEGIES = 'each player\'s strategies, as { 2 3 } or { { "a" "b" } { "x" "y" "z" } }'
_BODY = 'the payoffs as a flat list, or as { { "name" payoff … } … } and then an outcome\'s number for each cell'


def read_nfg(source: Source, max_size: int, exact: bool = False) -> GameTree:
    tokens = Tokens.of(source)
    title, players, first = tokens.header("NFG", "1")
    at = tokens.expect(b"{", first, _STRATEGIES)
    body = tokens.expect(b"}s?", tokens.expect(b"n+|(?:{s+})+", at, _STRATEGIES), _STRATEGIES)
    cells = body
    if tokens.kinds[body] == OPEN:
        cells = tokens.expect(b"}", tokens.expect(b"{(?:{sn*+})*+", body, _BODY), _BODY)
    end = tokens.expect(b"n*+", cells, _BODY)
    tokens.expect(rb"\$", end, _BODY)

    names = [tokens.strings(range(*run.span())) for run in re.compile(b"(?<={)s+").finditer(tokens.letters, at, body)]
    numbers = at + np.flatnonzero(tokens.kinds[at:body] == NUMBER)
    counts = list(map(len, names)) or tokens.counts(numbers, "a count of strategies", 1).tolist()
    if len(counts) != len(players):
        message = f"there are strategies for {len(counts)} of {len(players)} players"
        raise MALFORMED.error(tokens.span(first, body - 1), message, f"write {_STRATEGIES}")
    widths = []
    for width in accumulate(counts, mul, initial=1):
        widths.append(width)
        if sum(widths) > max_size:
            message = f"the game has more than {max_size:,} nodes"
            raise TOO_LARGE.error(tokens.span(first, body - 1), message, "raise the limit with --max-size")
    table = _table(tokens, body, cells, end, widths[-1], len(players), exact)
    # In the file the first player's strategy changes fastest, and in a tree the last mover's.
    strides = np.zeros(1, np.int64)
    for count, stride in zip(counts, widths, strict=False):
        strides = (strides[:, None] + stride * np.arange(count)).ravel()

    actions = [distinct(own) for own in names or [[""] * count for count in counts]]
    again = partial(read_nfg, source, max_size, exact=True)
    return simultaneous_game(players, actions, table[strides], title=title, span=tokens.span(0), build_exact=again)


def _table(tokens: Tokens, body: int, first: int, end: int, cells: int, players: int, exact: bool) -> Numbers:
    """Cells × players, in the file's order. Outcomes, if there are any, lie between `body` and `first`."""
    wanted, noun = (cells * players, "payoffs") if body == first else (cells, "outcome numbers")
    if end - first != wanted:
        message = f"the game needs {wanted:,} {noun}, and the file has {end - first:,}"
        raise MALFORMED.error(tokens.span(min(first + wanted, end)), message, "check the strategies and the list")
    listed = np.arange(first, end)
    if body == first:
        return tokens.numbers(listed.reshape(cells, players), exact)
    opens = body + 1 + np.flatnonzero(tokens.kinds[body + 1 : first] == OPEN)
    outcomes = tokens.numbers(tokens.payoffs(opens + 2, players), exact)
    nothing = np.zeros((1, players))
    outcomes = np.concatenate([to_fractions(nothing) if exact else nothing, outcomes])
    table: Numbers = outcomes[tokens.counts(listed, "an outcome's number", 0, len(opens))]
    return table
