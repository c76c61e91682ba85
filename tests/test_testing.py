import threading
from itertools import count

import attrs
import numpy as np
import pytest

import gdl
from gdl.discovery import entries
from gdl.testing import CHECKS, SAMPLES, check


@pytest.mark.parametrize("name", entries("gdl.learners"))
def test_every_registered_learner_conforms(name):
    check(name)


def test_the_samples_have_and_lack_each_property():
    models = [gdl.loads(text) for text in SAMPLES]
    for each in gdl.properties.BY_NAME.values():
        assert {each.holds(model) for model in models if isinstance(model, each.of)} == {True, False}, each.name


@attrs.frozen
class Uniform(gdl.Learner):
    """A sound learner. Each of its subclasses has one fault."""

    def run(self, model, context):
        return gdl.Result(**{"policy": gdl.ByChoice(model, model.uniform_policy())} | self.more(model, context))

    def more(self, model, context):
        return {}


test_a_sound_learner = gdl.testing.conformance(Uniform)


def faulty(more):
    return type("Faulty", (Uniform,), {"more": lambda self, model, context: more(model, context)})


def renamed(model, context):
    other = attrs.evolve(model, labels=tuple(f"{label}?" for label in model.labels))
    return {"policy": gdl.ByChoice(other, model.uniform_policy())}


def tamper(model, context):
    labels = model.choice_label.base
    labels[:] = labels[::-1].copy()
    return {}


@gdl.kernel
def power(base):
    return base**70 > 2**62  # compiled integers wrap around


class Lax(Uniform):
    accepts = gdl.GameTree
    needs = (gdl.properties.perfect_information,)

    def check(self, model):
        yield from ()


class Choosy(Uniform):
    needs = (gdl.Property("never", "the impossible", gdl.Model, lambda model: gdl.Witness("no")),)


calls = count()
FAULTS = {
    "legal_actions": [
        (renamed, "does not offer"),
        (lambda model, _: {"policy": {"A": {"out": 1}}}, "not a gdl.ByChoice"),
        (lambda model, _: {"q_values": gdl.ByChoice(model, [1.0])}, "has the shape"),
        (lambda model, _: {"start_value": [1] * 9}, "one number for each player"),
        (lambda model, _: {"start_value": model.payoffs[0]}, "(?s)a risky goal.*AttributeError.*`accepts`"),
    ],
    "probabilities_sum_to_one": [
        (lambda model, _: {"policy": gdl.ByChoice(model, model.uniform_policy() / 2)}, "not a distribution"),
        (lambda model, _: {"policy": gdl.ByChoice(model, model.uniform_policy() * np.nan)}, "nan"),
        (lambda model, _: {"each_run": {"policy": -model.uniform_policy()[None]}}, "-0.5"),
    ],
    "same_result_for_a_seed": [
        (lambda model, _: {"extra": {"draw": next(calls)}}, "one seed gave two results.*result/draw"),
        (lambda model, context: {"each_run": {"x": np.array([context.jobs])}}, "--jobs 2"),
        (lambda model, context: {"extra": {"draw": context.seed}}, "random = True"),
    ],
    "compiled_equals_interpreted": [(lambda model, _: {"extra": {"big": power.for_work(1)(2)}}, "False, then True")],
    "model_untouched": [(tamper, "model/choice_label"), (lambda model, _: model.params.update(x=1) or {}, "params")],
    "results_serialise": [
        (lambda model, _: {"extra": {"seen": [{1, 2}]}}, "`seen` holds"),
        (lambda model, _: {"curves": {"gap": {"episodes": [1, 2], "mean": [0]}}}, "the curve `gap`"),
        (lambda model, _: {"metrics": {"gap": 0.5}}, "the metric `gap`"),
    ],
}


@pytest.mark.parametrize(("only", "more", "said"), [(only, *each) for only in FAULTS for each in FAULTS[only]])
def test_each_fault_is_caught(only, more, said):
    with pytest.raises(AssertionError, match=said):
        check(faulty(more), only=only)


def test_a_change_that_repeats_is_caught_among_all_the_checks():
    with pytest.raises(AssertionError, match="the model was changed"):
        check(faulty(lambda model, _: model.params.update(x=1) or {}))


def test_under_pytest_a_failure_is_its_message_alone():
    test = gdl.testing.conformance(Lax)
    with pytest.raises(pytest.fail.Exception, match="does not refuse") as caught:
        test("needs_enforced")
    assert not caught.value.pytrace


def test_the_seed_check_really_uses_threads():
    threads = set()

    class Watched(gdl.learners()["roth-erev"].learner):
        def measure(self, layout, memory):
            threads.add(threading.current_thread())
            return {}

    check(Watched, only="same_result_for_a_seed")
    assert threads - {threading.main_thread()}


def test_a_need_that_is_not_enforced_is_caught():
    with pytest.raises(AssertionError, match="needs perfect information, but does not refuse"):
        check(Lax)
    assert {*FAULTS, "needs_enforced", "replayed_as_played"} == set(CHECKS)


@attrs.frozen
class Claiming(gdl.ActionLearner):
    """Repeats its last action half the time, and otherwise plays evenly. It claims to do so at the rate `claimed`."""

    claimed: float = 0.5
    forgets: bool = False
    memory = {"last": 0.0}

    @staticmethod
    def choose(actions, run, opt):
        for position, action in enumerate(actions):
            if action.last and gdl.uniform(run) < 0.5:
                action.last = not opt.forgets
                return position
        return int(gdl.uniform(run) * len(actions))

    @staticmethod
    def probabilities(actions, into, opt):
        for position, action in enumerate(actions):
            into[position] = (1 - opt.claimed * actions.last.sum()) / len(actions) + opt.claimed * action.last

    @staticmethod
    def update(actions, chosen, payoff, opt):
        if not (opt.forgets and actions.last.sum()):
            actions.last[:] = 0
            actions[chosen].last = 1


def test_stated_probabilities_that_are_not_played_by_are_caught():
    check(Claiming(), only="replayed_as_played")
    for liar in Claiming(claimed=0.55), Claiming(claimed=1), Claiming(forgets=True):
        with pytest.raises(AssertionError, match=r"it played `\w+` at `.+` [\d,]+ times where a replay expects"):
            check(liar, only="replayed_as_played")


def test_refusing_everything_is_no_pass():
    with pytest.raises(AssertionError, match="refuses every sample"):
        check(Choosy)


def test_a_rule_that_picks_an_action_not_on_offer_is_caught():
    @attrs.frozen
    class Third(gdl.ActionLearner):
        memory = {"weight": 1.0}

        @staticmethod
        def choose(actions, run, opt):
            return 2

        @staticmethod
        def update(actions, chosen, payoff, opt):
            pass

    with pytest.raises(AssertionError, match="the run failed"):
        check(Third, only="legal_actions")
