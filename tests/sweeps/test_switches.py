import attrs
import numpy as np

import gdl

OFFER = "mdp\nparam p = 0\nparam q = 2\ndiscount 1\nstart s\nstate s = choose { keep -> (q); sell -> (p) }\n"


def test_a_sweep_says_and_plots_where_the_best_action_switches(tmp_path):
    (file := tmp_path / "a.game").write_text(OFFER)
    done = gdl.sweep(file, "bellman", params={"p": [4, 0, 1, 2, 3], "q": [2, 9]}, keep="optimal_actions[s]", jobs=1)
    assert done.table.filter(q=2, p=2)["optimal_actions[s]"].item() == "keep or sell"
    said = "optimal_actions[s] (bellman, q=2): keep for p 0 to 1; keep or sell for p 2; sell for p 3 to 4"
    assert repr(done).splitlines()[-1].strip() == said
    axes = done.plot().axes[1]
    assert [tick.get_text() for tick in axes.get_yticklabels()] == ["keep", "keep or sell", "sell"]
    assert axes.lines[0].get_ydata().round().tolist() == [0, 0, 1, 2, 2]


@attrs.frozen
class Sells(gdl.Learner):
    """Whether selling pays more."""

    def run(self, model, context):
        return gdl.Result(extra={"sells": np.bool_(model.reward("s", "sell") > model.reward("s", "keep"))})


def test_a_sweep_says_where_a_flag_starts_to_hold(tmp_path):
    (file := tmp_path / "a.game").write_text(OFFER)
    done = gdl.sweep(file, Sells, params={"p": range(5)}, jobs=1)
    assert repr(done).endswith("sells: no for p 0 to 2; yes for p 3 to 4")
    assert done.plot().axes[0].lines[0].get_ydata().tolist() == [0, 0, 0, 1, 1]


def test_a_sweep_takes_a_stochastic_game(tmp_path):
    (file := tmp_path / "a.game").write_text(
        "game\nplayers A, B\nparam d = 0\ndiscount d\nstart s\n"
        "state s = B { stay -> reward (2, 1) then s; go -> (0, 3) }"
    )
    done = gdl.sweep(file, "equilibrium", params={"d": [0.5, 0.9]}, keep="values[s]", jobs=1)
    assert done.table["start_value_B"].round(6).to_list() == [3, 10]
    assert done.table["values[s][0]"].round(6).to_list() == [0, 20]
