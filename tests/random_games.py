"""Hypothesis strategies for small random games."""

from fractions import Fraction
from itertools import count

from hypothesis import strategies as st

import gdl

SMALL_PAYOFFS = st.integers(-3, 3)


@st.composite
def game_texts(
    draw, *, players=(1, 3), depth=4, decisions=12, payoffs=SMALL_PAYOFFS, chance=True, hidden=True, forgetful=False
):
    """The text of a `.game` file. The default payoffs tie often.

    `players` is the least and most there may be. Without `hidden` and `forgetful` information is
    perfect, and without `forgetful` recall is.
    """
    names = ["A", "B", "C", "D", "E"][: draw(st.integers(*players))]
    widths, made = {}, count(1)

    def step(levels, seen):
        kinds = ["decision"] * 4 + ["lottery"] * chance + ["end"] * (levels < depth)
        kind = draw(st.sampled_from(kinds)) if levels else "end"
        if kind == "end" or (kind == "decision" and next(made) > decisions):
            return f"({', '.join(str(draw(payoffs)) for _ in names)})"
        if kind == "lottery":
            mover = head = "chance"
            weights = draw(st.lists(st.integers(1, 4), min_size=2, max_size=3))
            branches = [(label, f": {Fraction(w, sum(weights))}") for label, w in zip("xyz", weights, strict=False)]
        else:
            mover = head = draw(st.sampled_from(names))
            knowledge = seen[mover]
            if forgetful and draw(st.booleans()):
                knowledge = draw(st.integers(0, 1))
                head += f" knows ({knowledge})"
            width = widths.setdefault((mover, knowledge), draw(st.sampled_from([2, 2, 2, 3, 1])))
            branches = [(label, "") for label in "lrm"[:width]]
        secret = hidden and draw(st.booleans())
        watchers = [name for name in names if name == mover or not secret or not draw(st.integers(0, 3)) < 3]
        if secret:
            others = [name for name in watchers if name != mover]
            head += f" seen by {', '.join(others)}" if others else " hidden"
        parts = []
        for label, odds in branches:
            after = seen | {name: (*seen[name], (mover, label)) for name in watchers}
            parts.append(f"{label}{odds} -> {step(levels - 1, after)}")
        return f"{head} {{ {'; '.join(parts)} }}"

    return f"game\nplayers {', '.join(names)}\nstart {step(depth, dict.fromkeys(names, ()))}\n"


def games(**settings):
    """The models of `game_texts`, built without issuing their warnings."""
    from gdl.diagnostics import Source
    from gdl.loading import read_model

    return game_texts(**settings).map(lambda text: read_model(Source("<random>", text), {}))


@st.composite
def policies(draw, game: gdl.GameTree):
    """A policy in fractions, as a list, with some actions never played."""
    policy = []
    for infoset in range(len(game.infosets)):
        width = len(game.choices(infoset))
        weights = draw(st.lists(st.integers(0, 3), min_size=width, max_size=width))
        weights[0] += not any(weights)
        policy += [Fraction(weight, sum(weights)) for weight in weights]
    return policy
