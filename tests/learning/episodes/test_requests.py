"""What a rule can ask for by name."""

import numpy as np
import pytest

import gdl

CORRIDOR = """mdp
discount 1/2
start at(0)
state at(n) = if n == 3 then end else choose { on -> reward n + 1 then at(n + 1) }
"""


class Recorder(gdl.MdpLearner):
    memory = {"value": 0.0, "leads_to": -1.0, "at_step": -1.0}
    run_memory = {"paid": 0, "coin": 0.0}

    def initial_run_memory(self, layout):
        return {**self.run_memory, "visits": np.zeros(len(layout.model.states), np.int64)}

    def measure(self, layout, memory, runs):
        return {"paid_in_all": runs["paid"].sum(axis=1)}

    @staticmethod
    def update(actions, chosen, reward, next_actions, state, run, opt, next_state, memory, start):
        memory[start[state] + chosen].leads_to = next_state
        actions[chosen].at_step = run.step
        run.visits[state] += 1
        run.paid += reward / 2
        run.coin += gdl.uniform(run)
        run.done = run.paid >= 300.5


@pytest.mark.parametrize("debug", [False, True])
def test_an_mdp_rule_gets_what_it_names_and_can_end_its_run_in_mid_episode(debug):
    mdp = gdl.loads(CORRIDOR)
    result = gdl.run(mdp, Recorder, episodes=1000, runs=3, seed=1, debug=debug)
    each = result.each_run
    assert each["leads_to"].tolist() == [[mdp.state(f"at({n})") for n in (1, 2, 3)]] * 3
    assert each["at_step"].tolist() == [[0, 1, 2]] * 3
    assert each["visits"][:, 0, :3].tolist() == [[101, 100, 100]] * 3
    assert result.metrics["paid_in_all"]["mean"] == 300.5
    assert (result.episodes, result.steps, result.curves["paid_in_all"]["episodes"][-1]) == (101, 903, 101)
    assert len(np.unique(each["coin"])) == 3
    assert each["coin"] / 301 == pytest.approx(0.5, abs=0.07)
    assert "The rule ended 3 of 3 runs." in result.notes


@pytest.mark.parametrize("base", [gdl.ActionLearner, gdl.StrategyLearner])
def test_a_game_rule_ends_each_run_at_its_own_episode(chain_store, base):
    class Quitter(base):
        run_memory = {"last": 0.0, "records": 0.0}

        @staticmethod
        def update(actions, chosen, payoff, opt, run, player, memory):
            if player == 0:
                run.done = gdl.uniform(run) < 0.1
                run.last, run.records = run.played + 1, len(memory)

    each = gdl.run(chain_store, Quitter, episodes=1000, runs=400, seed=1).each_run
    assert each["episodes"].tolist() == each["last"][:, 0].tolist()
    assert each["episodes"].mean() == pytest.approx(10, abs=1.5)
    assert (each["records"] == 4).all()


def blamed(learner):
    with pytest.raises(gdl.GdlError) as caught:
        gdl.run(gdl.loads(CORRIDOR), learner, episodes=2, runs=1)
    return caught.value.diagnostics[0]


def test_a_wrong_request_is_told_what_there_is():
    class Misspelt(gdl.MdpLearner):
        @staticmethod
        def update(actions, chosen, reward, next_actions, opt, nextstate): ...

    class Clashing(Recorder):
        run_memory = {"played": 0}

    assert "`next_state`" in blamed(Misspelt).fix
    assert "`played`, which gdl keeps" in blamed(Clashing).message


def test_a_mistake_points_at_the_authors_line_though_an_inherited_rule_has_the_same_word():
    base = gdl.learners()["q-learning"].learner

    class Undefined(base):
        @staticmethod
        def update(actions, chosen, reward, next_actions, opt):
            actions[chosen].value += epsilon  # noqa: F821

    class Unasked(base):
        @staticmethod
        def update(actions, chosen, reward, next_actions, opt):
            actions[chosen].value += gdl.uniform(run)  # noqa: F821

    class Undeclared(base):
        @staticmethod
        def update(actions, chosen, reward, next_actions, opt, run):
            run.count += 1

    for learner, fix in (Undefined, "`opt.epsilon`"), (Unasked, "add `run`"), (Undeclared, "`run_memory`"):
        found = blamed(learner)
        assert found.span.source.name == __file__
        assert "+=" in found.span.text
        assert fix in found.fix
