import pytest

from tests.builder.building import built, refusal

GAME, MDP = "game\nplayers A\n", "mdp\ndiscount 0.9\n"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (GAME + "start t(0)\nnode t(k) = if k == 60 then end else A { l -> t(k + 1); r -> t(k + 1) }", "X001"),
        (
            GAME + "start t([])\nnode t(h) = if len(h) == 40 then end else A { for x in 1..9 { x -> t(h + [x]) } }",
            "X001",
        ),
        (MDP + "start s(0, 0)\nstate s(x, y) = choose { r -> s(x + 1, y); u -> s(x, y + 1) }", "X001"),
        (MDP + "start s(0)\nstate s(n) = choose { up -> s(n + 1) }", "X002"),
        (GAME + "start A { for x in 1..10^4, y in 1..10^4 { l(x, y) -> end } }", "X003"),
        (GAME + "start t(2)\nnode t(n) = A { l -> t(n * n) }", "X004"),
        (GAME + "start (comb(10^9, 10^8))", "X004"),
    ],
)
def test_a_model_past_a_limit_is_refused(text, code):
    assert refusal(text, max_size=5 * 10**6).code == code


def test_a_model_at_the_limit_is_built():
    text = GAME + "start t(0)\nnode t(k) = if k == 9 then end else A { l -> t(k + 1); r -> t(k + 1) }"
    assert len(built(text, max_size=1023).node_infoset) == 1023
    assert refusal(text, max_size=1022).code == "X001"
