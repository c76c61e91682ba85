"""Rounds of a population that is matched anew, against as many plain episodes."""

from collections.abc import Iterator

import gdl
from benchmarks.harness import EXAMPLES, Row, race

GAMES = ("battle_of_the_sexes", "kuhn")
RULES = {"roth-erev": {"shift": "auto"}, "ewa": {}}
"""Neither leaps, so both sides play every episode."""
SUBJECTS = (2, 10, 1000)
RUNS, EPISODES = 100, 200_000


def rows(runs: int = RUNS, episodes: int = EPISODES) -> Iterator[Row]:
    for name in GAMES:
        game = gdl.load(EXAMPLES / f"{name}.game")
        for rule, options in RULES.items():
            for subjects in SUBJECTS:
                yield _population(game, rule, subjects, {"runs": runs, "seed": 1, **options}, episodes)


def _population(game: gdl.GameTree, rule: str, subjects: int, settings: dict, episodes: int) -> Row:
    rounds = max(1, episodes // subjects)

    def population() -> gdl.Result:
        return gdl.run(game, rule, subjects=subjects, episodes=rounds, **settings)

    def plain() -> gdl.Result:
        return gdl.run(game, rule, episodes=rounds * subjects, **settings)

    assert population().episodes * subjects == plain().episodes
    work = f"{rule} on {game.title}, {settings['runs']} runs of {rounds:,} rounds of {subjects:,} groups"
    return Row(work, "as many plain episodes", *race(population, plain), 1 / 1.5)
