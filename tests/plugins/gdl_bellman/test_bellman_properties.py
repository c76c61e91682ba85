"""Random small models, judged by enumerating their policies in fractions."""

import math
import random
from fractions import Fraction
from functools import cache, partial

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import gdl
from gdl.analysis.mdps import bounds, plateaus, solve
from tests.plugins.gdl_bellman.models import (
    best_values,
    chain_values,
    following,
    mdp_of,
    q_values,
    random_shared,
    random_spec,
    within,
    written_out,
)

pytestmark = [pytest.mark.filterwarnings("ignore::gdl.GdlWarning"), pytest.mark.usefixtures("never_flattened")]
DISCOUNTS = [Fraction(0), Fraction(9, 10), Fraction(999_999, 1_000_000), Fraction(1), Fraction(1)]


@cache
def case(seed):
    """A spec, a discount, the best values, and a maker of the model. A third of them share lotteries."""
    chance, discount = random.Random(seed), DISCOUNTS[seed % len(DISCOUNTS)]
    stored, lotteries = random_shared(chance) if seed % 3 == 0 else (random_spec(chance), ())
    spec = written_out(stored, lotteries)
    return spec, discount, best_values(spec, discount), partial(mdp_of, stored, discount, lotteries=lotteries)


def judge(seed, tight, **options):
    spec, discount, best, model = case(seed)
    if best is None:
        with pytest.raises(gdl.GdlError, match="undefined"):
            gdl.run(model(), "bellman", **options)
        return
    result = gdl.run(model(), "bellman", **options)
    bound, q = result.error_bound, q_values(spec, discount, best)
    assert within(result.values.array, best, bound), seed
    assert within(result.start_value, best[:1], bound), seed
    assert within(result.q_values.array, q, bound), seed
    assert within(result.values.array, chain_values(following(spec, result.policy.array), discount), bound), seed
    optimal = [value == best[state] for value, state in zip(q, result.model.choice_point, strict=True)]
    listed = result.optimal_actions.array.tolist()
    assert listed == optimal if tight else all(a or not b for a, b in zip(listed, optimal, strict=True)), seed
    size = max(abs(value) for value in [1000, *best] if math.isfinite(value))
    assert bound <= 1e-8 * size or result.warnings, seed
    assert bound <= size * (1e-8 if tight else 1e-7), seed
    assert not (tight and result.warnings), seed
    if result.error_bounds is not None:
        errors = result.error_bounds.array
        assert all(within([x], [y], e) for x, y, e in zip(result.values.array, best, errors, strict=True)), seed


def test_default_settings():
    for seed in range(1500):
        judge(seed, tight=True)


def test_the_floating_point_bound_alone(floats_only):
    for seed in range(1500):
        judge(seed, tight=False)


@pytest.mark.parametrize("shape", ["wide", "thin", "deep"])
def test_the_methods_for_large_models(shape, as_large):
    as_large(shape)
    for seed in range(500):
        judge(seed, tight=False, jobs=2)


@pytest.mark.parametrize("flat", [1e-11, 0.3])
def test_merging_plateaus_is_sound_however_coarse(flat, floats_only, monkeypatch):
    monkeypatch.setattr(solve, "enclose", lambda *_: bounds.UNKNOWN)
    monkeypatch.setattr(plateaus, "FLAT", [flat])
    proved = 0
    for seed in range(1500):
        spec, discount, best, model = case(seed)
        if discount == 1 and best is not None:
            result = gdl.run(model(), "bellman")
            earned = chain_values(following(spec, result.policy.array), 1)
            assert within(result.values.array, best, result.error_bound), seed
            assert within(result.values.array, earned, result.error_bound), seed
            proved += result.error_bound <= 1e-6
    assert proved > 100


@given(st.randoms(use_true_random=False), st.sampled_from(DISCOUNTS), st.integers(-40, 40))
def test_the_unit_of_reward_does_not_matter(chance, discount, power):
    spec, scale = random_spec(chance), Fraction(10) ** power
    assume((best := best_values(spec, discount)) is not None)
    scaled = [[[(p, target, scale * reward) for p, target, reward in action] for action in state] for state in spec]
    result = gdl.run(mdp_of(scaled, discount), "bellman")
    assert within(result.values.array, [scale * value for value in best], result.error_bound)
    assert result.error_bound <= 1e-7 * scale * max(abs(v) for v in [1000, *best] if math.isfinite(v))


@pytest.mark.parametrize("method", ["auto", "policy-iteration"])
def test_exact_answers(method):
    for seed in range(400):
        judge(seed, tight=True, exact=True, method=method)


def test_value_iteration_cut_short_still_bounds_its_error():
    for seed in range(400):
        *_, best, model = case(seed)
        if best is not None:
            result = gdl.run(model(), "bellman", method="value-iteration", sweeps=1 + seed % 40)
            assert within(result.values.array, best, result.error_bound), seed


@pytest.mark.parametrize("shape", [None, "wide", "thin", "deep"])
def test_random_policies(shape, as_large):
    if shape:
        as_large(shape)
    for seed in range(200 if shape else 800):
        (spec, discount, best, model), chance = case(seed), random.Random(seed)
        counts = [[chance.choice([0, 1, 2]) + (action == 0) for action in range(len(state))] for state in spec]
        weights = [Fraction(count, sum(state)) for state in counts for count in state]
        values = chain_values(following(spec, weights), discount)
        if any(value != value for value in values):
            with pytest.raises(gdl.GdlError, match="undefined"):
                gdl.run(model(), "bellman", policy=weights)
            continue
        result = gdl.run(model(), "bellman", policy=weights)
        assert within(result.values.array, values, result.error_bound), seed
        assert within(result.q_values.array, q_values(spec, discount, values), result.error_bound), seed
        if best and math.isfinite(best[0]) and math.isfinite(values[0]):
            assert result.gap == pytest.approx(
                best[0] - values[0], abs=1e-5 + 1e-7 * abs(values[0]) + 1e-7 * abs(best[0])
            )


@pytest.mark.parametrize(("exact", "large"), [(False, False), (False, True), (True, False)])
def test_horizons(exact, large, as_large):
    if large:
        as_large("wide")
    for seed in range(300):
        (spec, discount, _, model), horizon = case(seed), 1 + seed % 6
        final = [Fraction(seed % 2 * (state - 1), 3) if actions else 0 for state, actions in enumerate(spec)]
        result = gdl.run(mdp := model(horizon=horizon, final=final), "bellman", exact=exact)
        best = earned = final
        for stage in reversed(range(horizon)):
            q = q_values(spec, discount, best)
            best = [max((q[choice] for choice in mdp.choices(state)), default=0) for state in range(len(spec))]
            chain = following(spec, result.policy_by_stage[stage].array.tolist())
            earned = q_values([[action] for action in chain], discount, earned)
            assert within(result.values_by_stage[stage].array, best, result.error_bound), seed
            assert within(result.values_by_stage[stage].array, earned, result.error_bound), seed
        assert result.optimal_actions["s0"] == [f"a{a}" for a in mdp.choices(0) if q[a] == best[0]], seed
