import gc
import sys
import weakref

import pytest

from gdl.builder import build, program
from gdl.diagnostics import Source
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


@pytest.mark.parametrize(
    ("text", "size"),
    [
        (GAME + "start t(0)\nnode t(k) = if k == 30 then end else A { l -> t(k + 1); r -> t(k + 1) }", 2**31 - 1),
        (
            "game\nplayers P[14]\nstart t([])\n"
            "node t(h) = if len(h) == 14 then (h) else P[len(h)] hidden { for e in 1..7 { e -> t(h + [e]) } }",
            7**14,
        ),
        (GAME + "start A { " + "".join(f"for e{k} in 1..7 {{ " for k in range(14)) + "l -> end" + " }" * 15, 7**14),
    ],
    ids=["repeated calls", "distinct calls", "nested loops"],
)
def test_a_refusal_gives_the_size(text, size):
    error = refusal(text)
    assert f"{size:,}" in " ".join([error.message, *(note.text for note in error.notes)])


DEEP = 1200


@pytest.mark.parametrize(
    "rest",
    [
        "start (" + "-(" * DEEP + "7" + ")" * DEEP + ")",
        "start t(0)\nnode t(x) = (7" + " + x" * DEEP + ")",
        "start t(0)\nnode t(x) = (" + "if x > 0 then 0 else " * DEEP + "7)",
        "let f0(x) = x\n" + "".join(f"let f{k + 1}(x) = f{k}(x)\n" for k in range(DEEP)) + f"start (f{DEEP}(7))",
        "start A { " + "for x in [7] { if x > 0 { " * DEEP + "l -> (x)" + " } }" * DEEP + " }",
        "start t(7)\nnode t(x) = (" + "sum(" * 300 + "x" + " for y in [x])" * 300 + ")",
    ],
    ids=["signs", "sum", "conditions", "functions", "blocks", "comprehensions"],
)
def test_deep_nesting_leaves_the_interpreter_alone(rest, monkeypatch):
    for module, name in (sys, "setrecursionlimit"), (gc, "disable"):
        monkeypatch.setattr(module, name, None)
    assert built(GAME + rest).payoffs[-1, 0] == 7


def test_a_build_reports_its_progress(monkeypatch):
    monkeypatch.setattr(program, "SECONDS_BETWEEN_REPORTS", 0)
    text, lines = MDP + "start s(0)\nstate s(n) = choose { up -> s(min(n + 1, 2)) }", []
    build(Source("<text>", text), {}, read_file=None, progress=lines.append)
    assert lines[-1] == "3 states, 3 transitions so far"


def test_a_model_that_is_dropped_frees_its_arrays_without_a_collection():
    gc.disable()
    try:
        mdp = built(MDP + "start s(0)\nstate s(n) = choose { up -> s(min(n + 1, 2)) }")
        memory = weakref.ref(mdp.branch_target.base)
        del mdp
        assert memory() is None
    finally:
        gc.enable()


def test_a_deep_game_is_the_same_when_its_calls_are_guessed():
    game = built(GAME + "start t(0)\nnode t(k) = if k == 5000 then (-1) else A { take -> (k); pass -> t(k + 1) }")
    assert game.payoffs[game.ends, 0].tolist() == [*range(5000), -1]
