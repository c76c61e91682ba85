"""What the author of a rule meets."""

import os
import subprocess
import sys

import attrs
import numpy as np
import pytest

import gdl

SMALL = {"episodes": 20, "runs": 2, "seed": 1}


def refusal(model, learner, **settings):
    with pytest.raises(gdl.GdlError) as caught:
        gdl.run(model, learner, **SMALL | settings)
    (diagnostic,) = caught.value.diagnostics
    return diagnostic


@pytest.mark.parametrize(
    ("line", "cause", "fix"),
    [
        ("actions[chosen].wieght = 1", "no field `wieght`", "`weight`"),
        ("actions[chosen].wieght += 1", "no field `wieght`", "`weight`"),
        ("actions.wieght[chosen] += 1", "no field `wieght`", "`weight`"),
        ("actions[chosen].weight += opt.decya", "no option `decya`", "`decay`"),
        ("actions[chosen].weight += opt.limit", "`opt.limit` is None", "a number"),
        ("actions[chosen].weight += self.decay", "`self` is not defined", "`opt`"),
        ("actions[chosen] += payoff", "a record stands where a number is needed", ".weight"),
        ("actions[0].weight = sum(each.weight for each in actions)", "generator", "loop"),
        ("actions[0].weight = statistics.mean([payoff])", "cannot use `statistics.mean`", "--debug"),
        ("actions.weight *= 0.9", "assigned as a whole", "`actions.weight[:]`"),
        ('print(f"{payoff:.2f}")', "f-string", "--debug"),
    ],
)
def test_a_rule_that_cannot_be_compiled_is_blamed_at_its_line(chain_store, rule_file, line, cause, fix):
    found = refusal(chain_store, rule_file(line))
    assert (found.name, found.span.text) == ("uncompilable-rule", line)
    assert cause in found.message
    assert fix in found.fix
    assert len(str(found).splitlines()) == 4


def test_the_max_of_nothing_is_named(chain_store, rule_file):
    found = refusal(chain_store, rule_file("actions[chosen].weight = max([a.weight for a in actions if a.weight < 0])"))
    assert "`max` or `min` of nothing" in found.message


def test_a_choice_that_is_not_a_whole_number_is_blamed_on_choose(chain_store, rule_file):
    found = refusal(chain_store, rule_file(choose="return 0.0"))
    assert "whole number" in found.message
    assert found.span.text.startswith("def choose")


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize(
    ("line", "cause"), [("actions[chosen + 2].weight = 1", "IndexError"), ("opt.decay *= 0.5", "read-only")]
)
def test_an_exception_is_blamed_at_its_line(chain_store, rule_file, line, cause, debug):
    found = refusal(chain_store, rule_file(line), debug=debug)
    assert (found.name, found.span.text) == ("rule-raised", line)
    assert cause in found.message


def test_a_rule_that_forgets_terminal_states_is_blamed_at_its_line(examples, rule_file):
    line = "actions[chosen].value = next_actions[0].value"
    found = refusal(gdl.load(examples / "environment1.game"), rule_file(line, base="MdpLearner"))
    assert (found.span.text, found.message.endswith("size 0")) == (line, True)


@pytest.mark.parametrize("debug", [False, True])
def test_a_choose_that_may_not_return_is_blamed(chain_store, rule_file, debug):
    found = refusal(chain_store, rule_file(choose="if run.played < 3: return 0"), debug=debug)
    assert (found.message, found.span.text) == ("`choose` returned None", "def choose(actions, run, opt):")


def test_a_measure_that_is_not_one_for_each_run_is_refused(chain_store):
    class Sideways(gdl.learners()["roth-erev"].learner):
        def measure(self, layout, memory):
            return {"weight": memory["weight"].mean(axis=0)}

    assert "the shape (4,), not (2,) or (2, 4)" in refusal(chain_store, Sideways, debug=True).message


@pytest.mark.parametrize(
    ("line", "fault", "debug"),
    [
        ("actions[chosen].weight -= 0.3", "include a negative one", False),
        ("actions[chosen].weight -= 0.3", "include a negative one", True),
        ("actions[chosen].weight = np.log(-payoff)", "include NaN", True),
        ("actions[chosen].weight *= 1e200", "overflow", True),
        ("actions.weight[:] = 0", "are all zero", True),
    ],
)
def test_bad_weights_stop_the_run_and_name_the_place(chain_store, rule_file, line, fault, debug):
    found = refusal(chain_store, rule_file(line), debug=debug)
    assert f"` {fault} after" in found.message
    assert found.span.source.name.endswith("chain_store.game")
    assert found.notes[0].span.text.startswith("def update")


def test_bad_weights_of_strategies_name_the_player(chain_store, rule_file):
    found = refusal(chain_store, rule_file("actions.weight[:] = 0", base="StrategyLearner"), debug=True)
    assert "among the strategies of Entrant are all zero" in found.message


@pytest.mark.parametrize("position", [-1, 2])
def test_a_choice_that_is_not_on_offer_stops_the_run(chain_store, rule_file, position):
    found = refusal(chain_store, rule_file(choose=f"return {position}"), debug=True)
    assert "from 0 to 1 at the information set `Entrant`" in found.message


@pytest.mark.parametrize("draw", ["random.random()", "np.random.rand()"])
def test_random_numbers_from_elsewhere_are_refused(chain_store, rule_file, draw):
    assert "gdl.uniform" in refusal(chain_store, rule_file(f"actions[chosen].weight += {draw}")).fix


def test_a_misdeclared_learner_is_told_what_to_write(chain_store):
    class Misnamed(gdl.ActionLearner):
        @staticmethod
        def updaet(actions, chosen, payoff, opt): ...

    class NotStatic(gdl.ActionLearner):
        def update(self, actions, chosen, payoff, opt): ...

    class Weightless(gdl.ActionLearner):
        memory = {"score": 1.0}
        update = staticmethod(Misnamed.updaet)

    assert "rename `updaet`" in refusal(chain_store, Misnamed).fix
    assert "@staticmethod" in refusal(chain_store, NotStatic).fix
    assert "`weight`" in refusal(chain_store, Weightless).message


def test_debugging_runs_any_python_on_the_main_thread(chain_store, rule_file, capsys):
    line = "import threading; print(f'{threading.current_thread().name}')"
    gdl.run(chain_store, rule_file(line), debug=True, **SMALL)
    assert set(capsys.readouterr().out.split()) == {"MainThread"}


def test_rules_may_make_arrays_and_name_fields_as_numpy_names_methods(chain_store):
    @attrs.frozen
    class Softmax(gdl.ActionLearner):
        memory = {"weight": 1.0, "mean": 0.0}
        form: str = gdl.option("soft", "", words=["soft", "flat"])

        @staticmethod
        def update(actions, chosen, payoff, opt):
            actions[chosen].mean += (payoff - actions[chosen].mean) / 2
            if opt.form == "soft":
                actions.weight[:] = np.exp(actions["mean"])

    for debug in False, True:
        each_run = gdl.run(chain_store, Softmax, debug=debug, **SMALL).each_run
        assert each_run["weight"] == pytest.approx(np.exp(each_run["mean"]))
        assert each_run["mean"].any()


def test_an_edit_takes_effect_and_an_unchanged_rule_is_not_compiled_again(examples, rule_file, tmp_path):
    program = (
        "import sys, gdl; from numba.core import event\n"
        "with event.install_recorder('numba:compile') as compiling:\n"
        "    result = gdl.run(gdl.load(sys.argv[1]), sys.argv[2], episodes=1, runs=1, decay=sys.argv[3])\n"
        "print(result.each_run['weight'].max(), bool(compiling.buffer))"
    )

    def run(line, decay):
        words = [sys.executable, "-c", program, examples / "chain_store.game", rule_file(line), decay]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.run(words, env=environment, capture_output=True, text=True, check=True).stdout.strip()

    assert run("actions[chosen].weight += opt.decay", "2") == "3.0 True"
    assert run("actions[chosen].weight += opt.decay  # a comment", "3") == "4.0 False"
    assert run("actions[chosen].weight *= opt.decay", "3") == "3.0 True"
