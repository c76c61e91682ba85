"""gdl builds what a naive interpreter of the manual works out, for programs made at random."""

from collections import defaultdict
from itertools import product

import pytest

import gdl
from tests.builder.building import WAYS, evaluating
from tests.builder.naive import interpreter, printer
from tests.builder.naive.expressions import binary, constant, modulo, name
from tests.builder.naive.programs import END, Games, Mdps, Program, Programs, StochasticGames, branch, fan, pay

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
WIDE = 260  # enough distinct calls at one depth for them to be evaluated as columns


def built(program):
    """The model with floats and with fractions. Pytest shows the text if the test fails."""
    text = printer.program(program)
    print(text)
    model = gdl.loads(text)
    return model, model.exact()


def assert_same(model, found, expected):
    """Both map a key to a list of numbers."""
    assert found.keys() == expected.keys()
    for key, numbers in expected.items():
        if model.is_exact:
            assert found[key] == numbers, key
        else:
            assert all(abs(a - float(b)) <= 1e-9 * max(abs(a), 1) for a, b in zip(found[key], numbers, strict=True)), (
                key
            )


def check_game(program):
    naive = interpreter.Game(program)
    expected_sets = {(player, frozenset(plays)) for (player, _), plays in naive.sets.items()}
    for game in built(program):
        plays, reach, ends, sets = [()], [1], {}, defaultdict(set)
        for node in range(game.node_count):
            if node:
                parent = game.parent[node]
                plays.append((*plays[parent], game.labels[game.node_label[node]]))
                reach.append(reach[parent] * game.node_probability.item(node))
            if game.node_infoset[node] == game.END:
                ends[plays[node]] = [reach[node], *game.payoffs[node].tolist()]
            elif game.node_infoset[node] != game.CHANCE:
                sets[game.node_infoset[node]].add(plays[node])
        assert_same(game, ends, naive.ends)
        found_sets = {(game.players[game.infoset_player[number]], frozenset(each)) for number, each in sets.items()}
        assert found_sets == expected_sets


def check_mdp(program):
    naive = interpreter.Mdp(program)
    deciding = [state for state, actions in naive.states.items() if actions and program.policy]
    policy = {(state, action): [share] for state in deciding for action, share in naive.policy(state).items()}
    for mdp in built(program):
        states = list(mdp.states)
        assert sorted(states) == sorted(naive.states)
        assert {state: mdp.actions(state) for state in states} == {s: list(each) for s, each in naive.states.items()}
        start = {states[state]: [share, 0] for state, share in zip(mdp.start_state, mdp.start_probability, strict=True)}
        assert_same(mdp, start, naive.start)
        choices = [(states[point], mdp.action_name(choice)) for choice, point in enumerate(mdp.choice_point)]
        assert_same(mdp, outcomes_of(mdp, states, choices, mdp.outcome_reward), by_outcome(naive))
        if program.policy:
            shares = zip(choices, mdp.policies["plan"].tolist(), strict=True)
            assert_same(mdp, {choice: [share] for choice, share in shares if share}, policy)


def check_stochastic_game(program):
    models = built(program)
    for number, player in enumerate(program.players):
        naive = interpreter.StochasticGame(program, player)
        offers = {
            state: [(own[0][0], list(dict.fromkeys(label for _, label in own))) for own in zip(*actions, strict=True)]
            for state, actions in naive.states.items()
        }
        for game in models:
            states = list(game.states)
            found = {s: [(mover, game.actions(f"{mover} at {s}")) for mover in game.movers(s)] for s in states}
            assert found == offers
            rows = [
                (state, tuple(zip(game.movers(state), labels, strict=True)))
                for state in states
                if offers[state]
                for labels in product(*[labels for _, labels in offers[state]])
            ]
            assert len(rows) == game.row_count
            assert_same(game, outcomes_of(game, states, rows, game.outcome_reward[:, number]), by_outcome(naive))


def by_outcome(naive):
    return {
        (state, action, after): numbers
        for state, actions in naive.states.items()
        for action, afters in actions.items()
        for after, numbers in afters.items()
    }


def outcomes_of(mdp, states, choices, rewards):
    found = defaultdict(lambda: [0, 0])
    for number, choice in enumerate(choices):
        for outcome in mdp.outcomes(number):
            sums = found[*choice, states[mdp.outcome_state[outcome]]]
            sums[0] += mdp.outcome_probability.item(outcome)
            sums[1] += mdp.outcome_probability.item(outcome) * rewards.item(outcome)
    return found


def amounts(maker, scope, count):
    """A branch that pays each of some expressions."""
    values = [maker.value(maker.rng.choice(["int", "int", "number"]), scope) for _ in range(count)]
    return [branch((f"e{number}", []), pay(value)) for number, value in enumerate(values)]


def test_the_interpreter_agrees_with_a_sum_done_by_hand():
    inner = ("each", ("binary", "*", name("x"), name("y")), [("x", ("range", constant(1), name("x"), None))], None)
    total = ("call", "sum", [("each", ("call", "sum", [inner]), [(["x", "y"], name("pairs"))], None)])
    assert printer.expression(total) == "sum(sum(x * y for x in 1..x) for [x, y] in pairs)"
    assert interpreter.evaluate(total, interpreter.BUILT_INS | {"pairs": [[2, 10], [3, 1]]}) == 30 + 6


@pytest.mark.parametrize("seed", range(20))
def test_expressions(seed):
    maker = Programs(seed, depth=3)
    check_game(Program(["A"], maker.top, ("move", ["A"], None, amounts(maker, maker.constants, 100)), {}))


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("kind", ["game", "mdp"])
def test_expressions_over_many_calls(kind, seed):
    maker = Programs(f"{kind} {seed}", depth=2)
    branches = amounts(maker, maker.constants | {"x": "int", "y": "int"}, 2)
    row = binary(binary(name("i"), "//", constant(13)), "-", constant(9))
    call = "r", [row, modulo(name("i"), 13)]
    if kind == "game":
        rule = "node", ["x", "y"], ("move", ["A"], None, branches)
        check_game(Program(["A"], maker.top, fan(WIDE, call), {"r": rule}))
    else:
        rule = "state", ["x", "y"], ("choose", [*branches, branch(("stop", []), END)])
        check_mdp(Program([], maker.top, fan(WIDE, call), {"r": rule}))


@pytest.mark.parametrize("seed", range(50))
def test_open_games(seed):
    check_game(Games(seed, depth=2, secrets=False).program(stages=3, width=2))


@pytest.mark.parametrize("seed", range(50))
def test_games_with_secrets(seed):
    check_game(Games(seed, depth=1, secrets=True).program(stages=4, width=2))


@pytest.mark.parametrize("seed", range(12))
def test_wide_games(seed):
    check_game(Games(seed, depth=1, secrets=seed % 2).program(stages=2, width=WIDE))


@pytest.mark.parametrize("seed", range(40))
def test_mdps_and_policies(seed):
    check_mdp(Mdps(seed, depth=2, width=3).program())


@pytest.mark.parametrize("seed", range(100, 112))
@pytest.mark.parametrize("way", ["shared columns", "widened"])
def test_small_models_on_columns(way, seed):
    with evaluating(way):
        check_game(Games(seed, depth=2, secrets=False).program(stages=3, width=2))
        check_game(Games(seed, depth=1, secrets=True).program(stages=4, width=2))
        check_mdp(Mdps(seed, depth=2, width=3).program())


@pytest.mark.parametrize("seed", range(10))
def test_wide_mdps(seed):
    check_mdp(Mdps(seed, depth=1, width=WIDE).program())


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("way", WAYS)
def test_stochastic_games(way, seed):
    with evaluating(way):
        check_stochastic_game(StochasticGames(f"{way} {seed}", depth=1, width=3).program())


@pytest.mark.parametrize("seed", range(3))
def test_wide_stochastic_games(seed):
    check_stochastic_game(StochasticGames(seed, depth=1, width=40).program())
