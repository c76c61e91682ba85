"""Estimates and standard errors, against closed forms and a likelihood in NumPy."""

import math

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize
from scipy.special import expit
from scipy.stats import t as student

import gdl
from benchmarks import ewa
from gdl.fitting import likelihood
from tests.fitting.experiments import LOTTERY, fit, lottery, plays_of

TRUTH = {"phi": 0.85, "rho": 0.6, "delta": 0.4, "precision": 0.03}
EXPERIMENT = ewa.simulate(4, 30, **TRUTH)


def values(fitted):
    return [each["value"] for each in fitted.estimates.values()]


def statuses(fitted):
    return {name: each["status"] for name, each in fitted.estimates.items()}


def by_numpy(experiment, start):
    scale = np.array([1, 1, 1, 0.01])
    cost = lambda point: -ewa.log_likelihoods(experiment, *point * scale).sum()  # noqa: E731
    found = minimize(cost, start / scale, bounds=[(0, 1)] * 3 + [(0, None)], options={"ftol": 1e-14})
    return found.x * scale, -found.fun


def test_with_all_options_held_it_gives_the_likelihood():
    fitted = fit(ewa.as_plays(EXPERIMENT), "ewa", **TRUTH)
    assert fitted.log_likelihood == pytest.approx(ewa.log_likelihoods(EXPERIMENT, **TRUTH).sum())
    assert (fitted.estimates, fitted.observations) == ({}, 4 * 12 * 30)
    assert fitted.aic == fitted.bic == -2 * fitted.log_likelihood


def test_ewa_has_the_optimum_and_the_clustered_errors_of_a_numpy_likelihood():
    fitted = fit(ewa.as_plays(EXPERIMENT), "ewa")
    best, height = by_numpy(EXPERIMENT, np.array(list(TRUTH.values())))
    assert fitted.log_likelihood == pytest.approx(height, abs=1e-5)
    assert values(fitted) == pytest.approx(best, rel=1e-3)
    assert fitted.aic == pytest.approx(8 - 2 * height)
    assert fitted.bic == pytest.approx(4 * math.log(1440) - 2 * height)

    def slopes(function, point):
        steps = np.diag(point * 1e-4)
        return np.array([(function(point + step) - function(point - step)) / (2 * step.sum()) for step in steps])

    def scores(point):
        return slopes(lambda at: ewa.log_likelihoods(EXPERIMENT, *at).reshape(4, -1).sum(axis=1), point)

    bread = np.linalg.inv(slopes(lambda point: scores(point).sum(axis=1), best))
    variances = (bread @ scores(best) @ scores(best).T @ bread).diagonal() * 4 / 3
    assert [each["se"] for each in fitted.estimates.values()] == pytest.approx(np.sqrt(variances), rel=5e-3)


@settings(max_examples=4)
@given(st.integers(0, 1000), st.floats(0.3, 1), st.floats(0, 1), st.floats(0, 1), st.floats(0.01, 0.1))
def test_no_climb_from_the_truth_goes_higher(seed, phi, rho, delta, precision):
    experiment = ewa.simulate(2, 12, phi, rho, delta, precision, seed)
    _, height = by_numpy(experiment, np.array([phi, rho, delta, precision]))
    assert fit(ewa.as_plays(experiment), "ewa").log_likelihood >= height - 1e-4


@pytest.mark.parametrize("unit", [1e-6, 1e3, 1e9])
@pytest.mark.parametrize(("learner", "option", "power"), [("ewa", "precision", -1), ("roth-erev", "initial", 1)])
def test_the_unit_of_money_changes_nothing(learner, option, power, unit):
    plain, scaled = (fit(ewa.as_plays(EXPERIMENT, each), learner) for each in (1, unit))
    assert option in plain.estimates
    assert scaled.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-6)
    for name, estimate in plain.estimates.items():
        factor = unit**power if name == option else 1
        assert scaled.estimates[name]["value"] / factor == pytest.approx(estimate["value"], rel=1e-4)
        assert scaled.estimates[name]["se"] / factor == pytest.approx(estimate["se"], rel=1e-3)


@pytest.mark.parametrize(
    ("sessions", "cluster", "by", "highs"),
    [
        (1, None, "subject", [9, 5, 8, 6, 7, 10]),
        (3, None, "session", [9 + 6, 5 + 7, 8 + 10]),
        (3, "subject", "subject", [9, 5, 8, 6, 7, 10]),
        (3, "choice", "choice", [1] * 45 + [0] * 15),
    ],
)
def test_a_logit_choice_has_the_log_odds_with_their_clustered_error(sessions, cluster, by, highs):
    fitted = fit(lottery(9, 5, 8, 6, 7, 10, sessions=sessions, prize=2), "qre", cluster=cluster)
    count, estimate = len(highs), fitted.estimates["precision"]
    spread = math.sqrt(count / (count - 1) * sum((each - 45 / count) ** 2 for each in highs))
    assert estimate["value"] == pytest.approx(math.log(3) / 2, rel=1e-4)
    assert estimate["se"] == pytest.approx(spread / (60 * 0.75 * 0.25) / 2, rel=1e-3)
    assert fitted.to_dict()["clusters"] == {"by": by, "count": count}
    # The interval is symmetric in asinh(10 × precision × range of payoffs).
    margin = max(student.ppf(0.975, count - 1) * estimate["se"], 1.96 / math.sqrt(60 * 0.75 * 0.25) / 2)
    reach = 20 * margin / math.hypot(1, 20 * estimate["value"])
    ends = np.sinh(math.asinh(20 * estimate["value"]) + np.array([-reach, reach])) / 20
    assert estimate["interval"] == pytest.approx(ends, rel=1e-3)


def test_clusters_that_agree_by_luck_do_not_narrow_the_interval():
    estimate = fit(lottery(80, 80, rounds=100), "qre").estimates["precision"]
    assert estimate["se"] == pytest.approx(0, abs=1e-6)
    assert np.ptp(estimate["interval"]) == pytest.approx(2 * 1.96 / math.sqrt(200 * 0.8 * 0.2), rel=0.02)
    assert "1.386" in repr(fit(lottery(80, 80, rounds=100), "qre")).split()


def test_one_subject_has_errors_by_choice_and_cannot_be_clustered():
    assert fit(lottery(7), "qre").to_dict()["clusters"] == {"by": "choice", "count": 10}
    with pytest.raises(gdl.UsageError, match="by session, since the data have only one"):
        fit(lottery(7), "qre", cluster="session")


def test_treatments_share_one_precision():
    games = [gdl.loads(LOTTERY, prize=prize) for prize in (1, 3)]
    plays = plays_of(games, ["high"] * 6 + ["low"] * 4, ["high"] * 9 + ["low"])
    best = brentq(lambda precision: 6 - 10 * expit(precision) + 3 * (9 - 10 * expit(3 * precision)), 0, 5)
    assert values(fit(plays, "qre")) == pytest.approx([best], rel=1e-4)


def test_qre_is_in_agent_form_and_a_move_with_one_action_is_no_observation():
    game = gdl.loads("game\nplayers A\nstart A { out -> (1); on -> A { wait -> A { good -> (2); bad -> (0) } } }")
    fitted = fit(plays_of(game, ["out", "on wait good", "on wait bad"]), "qre", precision=0.7)
    good = expit(2 * 0.7)
    on = expit(0.7 * (2 * good - 1))
    assert fitted.observations == 5
    assert fitted.log_likelihood == pytest.approx(math.log((1 - on) * on**2 * good * (1 - good)))
    assert fitted.to_dict()["random_log_likelihood"] == pytest.approx(5 * math.log(0.5))


def test_a_probability_too_small_for_a_float_has_a_finite_logarithm():
    assert fit(lottery(9), "qre", precision=1e5).log_likelihood == pytest.approx(-1e5)


def test_an_estimate_at_a_bound_is_exactly_there_and_has_no_error():
    """The subjects agree, so the interval ends where the log-likelihood has fallen by 1.96² / 2."""
    end = brentq(lambda x: 8 * math.log(2 * expit(x)) + 12 * math.log(2 * expit(-x)) + 1.96**2 / 2, 0, 9)
    fitted = fit(lottery(4, 4), "qre")
    interval = pytest.approx([0, end], rel=1e-3)
    assert fitted.estimates["precision"] == {"value": 0, "se": None, "interval": interval, "status": "bound"}
    assert f"0 to {end:.2f}, at its bound" in repr(fitted)


def test_an_optimum_at_infinity_is_called_so():
    fitted = fit(lottery(10, 10), "qre")
    estimate = fitted.estimates["precision"]
    assert (estimate["value"], estimate["se"], estimate["status"]) == (math.inf, None, "limit")
    assert estimate["interval"][1] == math.inf
    assert fitted.log_likelihood == pytest.approx(0, abs=1e-9)
    assert "rises as precision goes to inf" in repr(fitted)


@pytest.mark.parametrize(("history", "limit"), [(["high", "low"] * 5, math.inf), (["high"] * 10, 0)])
def test_a_first_weight_may_run_either_way(history, limit):
    estimate = fit(plays_of(gdl.loads(LOTTERY), history, history), "a-cpr").estimates["initial"]
    assert (estimate["value"], estimate["status"]) == (limit, "limit")


def test_an_option_that_changes_nothing_is_flat_and_shows_no_digit():
    fitted = fit(ewa.as_plays(EXPERIMENT), "ewa", rho=0, free="experience")
    assert statuses(fitted) == {
        "phi": "estimated",
        "delta": "estimated",
        "precision": "estimated",
        "experience": "flat",
    }
    assert fitted.estimates["experience"]["se"] is None
    assert ["ewa", "experience", "?", "-", "flat"] in [line.split() for line in repr(fitted).splitlines()]


def test_options_that_make_up_for_each_other_are_confounded_and_leave_the_others_their_errors():
    """In the second round, only precision / (1 + rho) and delta count."""
    plays = ewa.as_plays(ewa.simulate(30, 2, **TRUTH))
    fitted, held = fit(plays, "ewa"), fit(plays, "ewa", rho=0.5, phi=1)
    assert statuses(fitted) == {"phi": "flat", "rho": "confounded", "delta": "estimated", "precision": "confounded"}
    assert fitted.estimates["delta"]["se"] == pytest.approx(held.estimates["delta"]["se"], rel=1e-2)
    assert "flat in a combination of rho, precision" in repr(fitted)


def test_a_ridge_that_is_level_only_at_a_bound_is_not_flat():
    """At rho = 0, a small rho acts just as a smaller precision."""
    plays = ewa.as_plays(ewa.simulate(4, 30, **TRUTH | {"rho": 0}))
    fitted, held = fit(plays, "ewa"), fit(plays, "ewa", rho=0)
    assert statuses(fitted) == {"phi": "estimated", "rho": "bound", "delta": "estimated", "precision": "estimated"}
    assert fitted.estimates["precision"]["se"] == pytest.approx(held.estimates["precision"]["se"], rel=1e-3)
    # A larger rho is nearly as likely, and with it a larger precision.
    far = fit(plays, "ewa", rho=0.9 * fitted.estimates["rho"]["interval"][1]).estimates["precision"]["value"]
    assert held.estimates["precision"]["interval"][1] < far < fitted.estimates["precision"]["interval"][1]


def test_a_freed_option_stays_where_the_learner_accepts_it():
    """The lowest payoff is −2, and a subject who keeps to the other action is best explained by the least shift."""
    game = gdl.loads("game\nplayers A\nstart A { high -> (1); low -> (-2) }")
    fitted = fit(plays_of(game, ["low", "high", "high", "high"]), "a-cpr", initial=1, free="shift")
    assert (fitted.estimates["shift"]["value"], fitted.estimates["shift"]["status"]) == (2, "bound")
    assert fitted.log_likelihood == pytest.approx(math.log(1 / 2 * 1 / 2 * 4 / 5 * 7 / 8))


@pytest.mark.parametrize(("sessions", "rounds"), [(20, 10), (1, 200)])
def test_large_data_are_explored_on_a_sample_and_fitted_whole(monkeypatch, sessions, rounds):
    plays = ewa.as_plays(ewa.simulate(sessions, rounds, **TRUTH))
    whole = fit(plays, "ewa")
    monkeypatch.setattr(likelihood, "MOST_EXPLORED", 300)
    assert 300 <= len(likelihood.Observations.of(plays).sample()) <= 620
    assert values(fit(plays, "ewa")) == pytest.approx(values(whole), rel=2e-3)


@attrs.frozen
class Biased(gdl.Learner):
    """Picks the first action with a probability that has two peaks in `dial`, of which one is narrow."""

    dial: float = gdl.option(0.2, "Anything", low=0, high=1, fitted=True)

    def run(self, model, context):
        return gdl.Result()

    def predictor(self, game):
        def logs(learner):
            first = 0.3 + 0.3 * math.exp(-(((learner.dial - 0.2) / 0.2) ** 2))
            first += 0.5 * math.exp(-(((learner.dial - 0.85) / 0.05) ** 2))
            return np.log([first, 1 - first])

        return logs


def test_a_plugin_with_a_predictor_is_fitted_at_the_higher_of_its_peaks():
    assert values(fit(lottery(9, 10), Biased)) == pytest.approx([0.85], abs=1e-3)


def test_a_predictor_that_gives_no_policy_is_refused():
    class Careless(Biased):
        def predictor(self, game):
            return lambda learner: np.array([0.5, 0.5])

    with pytest.raises(gdl.GdlError, match="does not give the logarithms of a policy"):
        fit(lottery(9, 10), Careless)


def test_an_estimate_in_the_thousands_is_written_out():
    """The log-odds are log(7 / 3), so the precision is 8,473, of which three subjects tell one digit."""
    shown = repr(fit(lottery(9, 5, 7, prize=1e-4), "qre"))
    assert " 8000 " in shown and "e+" not in shown
