"""Telling from random plays that a tree is far too large, where no two calls are equal and counting would take hours.

The product of the numbers of branches along a random play has the number of plays as its mean (Knuth's estimate).
If that number is within the limit, the product passes twice the limit at most half the time, by Markov's inequality.
So a game that fits has less than one chance in 10⁹ of passing it on 56 plays out of 64.
"""

from random import Random

from gdl.builder.games.graph import Edge, Graph
from gdl.builder.program import Program
from gdl.builder.steps import Option, Rule
from gdl.diagnostics import GdlError

PLAYS, MOST_MISSES = 64, 8
MOST_WORK = 300_000


class _Play(Graph):
    """Follows one branch of each move."""

    def __init__(self, program: Program, start: Rule, random: Random) -> None:
        super().__init__(program, start)
        self.random, self.product, self.work = random, 1, 0

    def followed(self, edges: list[Edge], options: list[Option]) -> list[tuple[Edge, Option]]:
        self.product *= len(edges)
        self.work += len(edges)
        chosen = self.random.randrange(len(edges))
        return [(edges[chosen], options[chosen])]

    def passes(self, size: int, most_work: int) -> bool:
        self.root.goto(self.root.rule, (), self.root.span)
        while self.called and self.product <= size and self.work < most_work:
            edge, rule, arguments, _ = self.called.pop()
            self.work += 1
            rule.run(arguments, edge)
        return self.product > size


def refuse_if_vast(program: Program, start: Rule) -> None:
    meter, random = program.meter, Random(0)
    misses, work = 0, MOST_WORK
    for _ in range(PLAYS):
        play = _Play(program, start, random)
        try:
            misses += not play.passes(2 * meter.max_size, work)
        except GdlError:  # the full search will meet it, and can say how it was reached
            return
        work -= play.work
        if misses > MOST_MISSES or work <= 0:
            return
    raise meter.too_large(start.span, "nodes")
