"""How often a fit's 95% intervals hold the options that made a log: `python -m benchmarks.coverage [REPLICATIONS]`."""

import sys
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np

import gdl

GAMES = {
    "matrix": """game
players Row, Column
start together Row, Column {
  up, left -> (9, 1); up, middle -> (1, 6); up, right -> (4, 3)
  down, left -> (2, 7); down, middle -> (5, 2); down, right -> (3, 4)
}""",
    "tree": """game
players Seller, Buyer
start chance seen by Seller { good: 0.6 -> offer(9, 3); bad: _ -> offer(2, 1) }
node offer(worth, kept) = Seller {
  keep -> (kept + 1, 4)
  sell -> Buyer { buy -> (7, worth); pass -> (kept, 5) }
}""",
    "blind tree": """game
players Seller, Buyer
start chance hidden { good: 0.6 -> market(9); bad: _ -> market(2) }
node market(worth) = together Seller, Buyer {
  keep, buy -> (3, 2); keep, pass -> (3, 4); sell, buy -> (7, worth); sell, pass -> (1, 5)
}""",
}
"""Only in the blind tree does a play show each player's whole strategy."""
TRUTHS = {
    "a-cpr": {"initial": 6},
    "s-cpr": {"initial": 6},
    "roth-erev": {"initial": 6, "forgetting": 0.1, "experimentation": 0.2},
    "ewa": {"phi": 0.85, "rho": 0.7, "delta": 0.5, "precision": 0.8},
    "fictitious-play": {"discount": 0.8, "precision": 0.6},
    "epsilon-greedy": {"epsilon": 0.3},
    "qre": {"precision": 0.5},
}
CASES = [(name, game) for name in TRUTHS for game in ("matrix", "blind tree" if name == "s-cpr" else "tree")]
SUBJECTS, ROUNDS = 6, 40


class Recovery(NamedTuple):
    """Of one option, in each replication."""

    values: np.ndarray
    errors: np.ndarray
    """NaN where there is none."""
    covered: np.ndarray
    """An estimate that has no interval counts as a miss."""


@attrs.frozen
class Unchanging(gdl.Reinforcement, gdl.ActionLearner):
    """Plays by its first weights for ever."""

    @staticmethod
    def update(actions, chosen, payoff, opt):
        pass


def simulate(game: gdl.GameTree, learner: str, sessions: int, seed: int, log=True):
    rule, options = learner, TRUTHS[learner]
    if learner == "qre":
        rule, options = Unchanging, {"initial": gdl.run(game, "qre", **options)}
    sizes = {"subjects": SUBJECTS, "episodes": ROUNDS, "runs": sessions}
    with warnings.catch_warnings(action="ignore", category=gdl.GdlWarning):
        return gdl.run(game, rule, seed=seed, log=log, jobs=1, options=options, **sizes).plays


def recover(learner: str, game_name: str, replications: int, sessions: int) -> dict[str, Recovery]:
    game = gdl.loads(GAMES[game_name])
    free = list(TRUTHS[learner])
    fits = [gdl.fit(game, simulate(game, learner, sessions, seed), learner, free=free) for seed in range(replications)]
    recoveries = {}
    for option, truth in TRUTHS[learner].items():
        estimates = [fit.estimates[option] for fit in fits]
        values, errors = (np.array([each[key] for each in estimates], float) for key in ("value", "se"))
        lows, highs = np.array([each["interval"] or [np.nan, np.nan] for each in estimates]).T
        recoveries[option] = Recovery(values, errors, (lows <= truth) & (truth <= highs))
    return recoveries


def lines(replications: int = 200, sessions: int = 6) -> Iterator[str]:
    yield f"{replications} replications of {sessions} sessions, with {SUBJECTS} subjects a role and {ROUNDS} rounds\n"
    yield "| Learner | Game | Option | Truth | Median | Spread | Typical se | Covered | No interval |"
    yield "|---|---|---|--:|--:|--:|--:|--:|--:|"
    for learner, game in CASES:
        for option, (values, errors, covered) in recover(learner, game, replications, sessions).items():
            spread = values[np.isfinite(values)].std()
            numbers = [TRUTHS[learner][option], np.median(values), spread, np.sqrt(np.nanmean(errors**2))]
            shares = [covered.mean(), np.isnan(errors).mean()]
            cells = [learner, game, option, *(f"{each:.3g}" for each in numbers), *(f"{each:.1%}" for each in shares)]
            yield f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    for line in lines(*map(int, sys.argv[1:])):
        print(line, flush=True)
