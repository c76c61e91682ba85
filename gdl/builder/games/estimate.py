"""Telling from random plays that a tree is far too large, where no two calls are equal and counting would take hours.

The product of the numbers of branches along a random play has the number of plays as its mean (Knuth's estimate).
If that number is within the limit, the product passes twice the limit at most half the time, by Markov's inequality.
So a game that fits has less than one chance in 10⁹ of passing it on 56 plays out of 64.
"""

from random import Random

from gdl.builder.games.walk import GameWalk
from gdl.builder.graph.walk import Front, Task
from gdl.builder.limits import add_notes, how_many
from gdl.builder.picks import WrittenOut
from gdl.builder.program import Program
from gdl.builder.rules import Rule
from gdl.builder.values import Env
from gdl.diagnostics import GdlError, Note
from gdl.syntax import nodes

PLAYS, MOST_MISSES = 64, 8
MOST_WORK = 300_000


class _Play(GameWalk):
    """Follows one branch of each move, until it has done so much work."""

    def __init__(self, program: Program, random: Random, most_work: int) -> None:
        super().__init__(program)
        self.random, self.most_work = random, most_work
        self.product, self.work, self.has_ended = 1, 0, False

    def follow(self, tasks: list[Task]) -> None:
        self.product *= len(tasks)
        self.work += len(tasks)
        self.pending.append(self.random.choice(tasks))

    def combine(self, pick: WrittenOut, env: Env, count: int, front: Front) -> None:
        self.product *= count
        self.pending.append((pick.together, pick.only(self.random.randrange(count), env), front))

    def goto(self, step: nodes.Goto, env: Env, front: Front) -> None:
        self.work += 1
        if self.work < self.most_work:
            rule = self.program.rule(step.target)
            self.begin(rule, rule.env(self.program.values(step.target.arguments, env)), front)

    def end(self, step: nodes.End | nodes.Pay, env: Env, front: Front) -> None:
        self.has_ended = True


def refuse_if_vast(program: Program, start: Rule) -> None:
    meter, random = program.meter, Random(0)
    misses, work, counts = 0, MOST_WORK, set()
    for number in range(PLAYS):
        play = _Play(program, random, work // (PLAYS - number) + 1)
        try:
            with program.on_trial():
                play.expand(start, 0, (), 0)
        except GdlError:  # the full search will meet it, and can say how it was reached
            return
        misses += play.product <= 2 * meter.max_size
        work -= play.work
        if misses > MOST_MISSES:
            return
        counts.add(play.product if play.has_ended else 0)
    error = meter.too_large(start.span, "nodes")
    if len(counts) == 1 and (count := counts.pop()):
        add_notes(error, Note(f"judging by {PLAYS} random plays, it has {how_many(count)} ends"))
    raise error
