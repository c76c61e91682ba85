"""Fitting a log recovers the options that made it. `benchmarks/coverage.py` has the fuller study."""

import numpy as np
import pytest

import gdl
from benchmarks.coverage import CASES, GAMES, TRUTHS, recover, simulate


@pytest.mark.parametrize(("learner", "game_name"), CASES)
def test_a_log_gives_back_the_options_that_made_it(learner, game_name, tmp_path):
    game, log = gdl.loads(GAMES[game_name]), tmp_path / "log.csv"
    simulate(game, learner, 30, seed=1, log=log)
    estimates = gdl.fit(game, log, learner).estimates
    assert estimates.keys() == TRUTHS[learner].keys()
    for option, truth in TRUTHS[learner].items():
        assert abs(estimates[option]["value"] - truth) < 3.5 * estimates[option]["se"] < truth


@pytest.mark.parametrize("sessions", [1, 3])
def test_intervals_cover_at_about_their_rate_with_few_clusters(sessions):
    """At a rate of 95%, 60 replications have more than 8 misses once in 300 times."""
    values, errors, covered = recover("a-cpr", "tree", 60, sessions)["initial"]
    assert covered.sum() >= 52
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(values.std(), rel=0.3)
