"""From `.game` text to a model: against Storm, OpenSpiel, Lark and programs written by hand."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import lark
import numpy as np
import pyspiel
import stormpy

import gdl
from benchmarks import by_hand
from benchmarks.harness import EXAMPLES, Row, peak_megabytes, race
from gdl.syntax.grammar import GRAMMAR

MODELS = Path(__file__).with_name("models")

GRID_PRISM = """mdp
const int last = {size} - 1;
formula goal = x = last & y = last;
formula right = min(x + 1, last);
formula left = max(x - 1, 0);
formula up = min(y + 1, last);
formula down = max(y - 1, 0);
module grid
  x : [0..last] init 0;
  y : [0..last] init 0;
  [east] !goal -> 0.8 : (x' = right) + 0.1 : (y' = up) + 0.1 : (y' = down);
  [north] !goal -> 0.8 : (y' = up) + 0.1 : (x' = right) + 0.1 : (x' = left);
  [west] !goal -> 0.8 : (x' = left) + 0.1 : (y' = up) + 0.1 : (y' = down);
  [south] !goal -> 0.8 : (y' = down) + 0.1 : (x' = right) + 0.1 : (x' = left);
endmodule
rewards "r"
  !goal : -1;
endrewards
"""

# Many actions, whose number differs between states, and a long lottery.
STORE = """mdp
param size = 10
discount 0.95
start stock(0)
state stock(s) = choose {
  for u in 0..size - s {
    order(u) -> reward -(2 * u + s) then uniform { for d in 0..19 { d -> stock(max(s + u - d, 0)) } }
  }
}
"""

# Few transitions for each state, and a frontier that is never wide.
QUEUES = """mdp
param size = 10
discount 0.99
start queues(0, 0)
state queues(a, b) = reward -(2 * a + b) then choose {
  first -> move(a, b, 0.4, max(a - 1, 0), b)
  second -> move(a, b, 0.5, a, max(b - 1, 0))
}
node move(a, b, rate, c, d) = chance {
  0.2 -> queues(min(a + 1, size), b)
  0.25 -> queues(a, min(b + 1, size))
  rate -> queues(c, d)
  _ -> queues(a, b)
}
"""
QUEUES_PRISM = """mdp
const int size = {size};
module queues
  a : [0..size] init 0;
  b : [0..size] init 0;
  [first] true ->
    0.2 : (a' = min(a + 1, size)) + 0.25 : (b' = min(b + 1, size)) + 0.4 : (a' = max(a - 1, 0)) + 0.15 : true;
  [second] true ->
    0.2 : (a' = min(a + 1, size)) + 0.25 : (b' = min(b + 1, size)) + 0.5 : (b' = max(b - 1, 0)) + 0.05 : true;
endmodule
rewards "r"
  true : -(2 * a + b);
endrewards
"""

# Many arguments, guards, and probabilities that depend on the state.
NETWORK = """mdp
param size = 10
discount 0.99
start queues(0, 0, 0, 0)
state queues(a, b, c, d) = reward -(a + b + c + d) then choose {
  first -> chance {
    0.3 -> queues(min(a + 1, size), b, c, d)
    (a + 1) / (2 * size + 2) -> if a > 0 and b < size then queues(a - 1, b + 1, c, d) else queues(a, b, c, d)
    _ -> queues(a, b, c, max(d - 1, 0))
  }
  if b > 0 and c < size { second -> chance { 0.6 -> queues(a, b - 1, c + 1, d); _ -> queues(a, b, c, d) } }
  if c > 0 and d < size { third -> chance { 0.7 -> queues(a, b, c - 1, d + 1); _ -> queues(a, b, c, d) } }
}
"""
NETWORK_PRISM = """mdp
const int size = {size};
formula served = (a + 1) / (2 * size + 2);
module network
  a : [0..size] init 0;
  b : [0..size] init 0;
  c : [0..size] init 0;
  d : [0..size] init 0;
  [first] a > 0 & b < size ->
    0.3 : (a' = min(a + 1, size)) + served : (a' = a - 1) & (b' = b + 1) + 0.7 - served : (d' = max(d - 1, 0));
  [first] a = 0 | b = size -> 0.3 : (a' = min(a + 1, size)) + served : true + 0.7 - served : (d' = max(d - 1, 0));
  [second] b > 0 & c < size -> 0.6 : (b' = b - 1) & (c' = c + 1) + 0.4 : true;
  [third] c > 0 & d < size -> 0.7 : (c' = c - 1) & (d' = d + 1) + 0.3 : true;
endmodule
rewards "r"
  true : -(a + b + c + d);
endrewards
"""


# examples/pursuit.game and examples/nim.game, with one agent who makes every move and gets the first player's reward.
PURSUIT_MDP = """mdp
param size = 12
discount 0.95
start spot(0, size // 2)
let burrow(x) = x % 5 == 0
state spot(hunter, hare) =
  if hunter == hare then (1) else choose { for a in -2..2, b in -1..1 { go(a, b) -> move(hunter, hare, a, b) } }
node move(hunter, hare, a, b) = chance {
  4/5 -> land((hunter + a) % size, (hare + b) % size)
  _ -> land(hunter, (hare + b) % size)
}
node land(hunter, hare) =
  if burrow(hare) and hunter != hare then reward -1/10 then spot(hunter, hare) else spot(hunter, hare)
"""
NIM_MDP = """mdp
param heaps = [1, 3, 5, 7]
discount 1
start turn(heaps, "First", "Second")
state turn(h, me, other) =
  if sum(h) == 0 then (if me == "First" then -1 else 1)
  else choose { for i in 0..len(h) - 1, k in 1..h[i] { take(i, k) -> turn(replace(h, i, h[i] - k), other, me) } }
"""


def store_prism(size: int) -> str:
    commands = [
        f"[order{u}] s <= {size - u} -> " + " + ".join(f"0.05 : (s' = max(s + {u - d}, 0))" for d in range(20)) + ";"
        for u in range(size + 1)
    ]
    rewards = [f"[order{u}] true : -({2 * u} + s);" for u in range(size + 1)]
    head = ["mdp", "module store", f"s : [0..{size}] init 0;"]
    return "\n".join([*head, *commands, "endmodule", 'rewards "r"', *rewards, "endrewards"])


def against_storm(work: str, text: str, prism: str, size: int, remark: str = "") -> Row:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.prism")
        path.write_text(prism)

        def storm():
            # Rewards, but no labels, state values or checks: the least that gives the same model.
            options = stormpy.BuilderOptions()
            options.set_build_all_reward_models()
            return stormpy.build_model(stormpy.parse_prism_program(str(path)), options=options)

        def ours():
            return gdl.loads(text, size=size)

        mdp, model = ours(), storm()
        loops = int(mdp.is_terminal.sum())  # Storm gives a terminal state a loop
        transitions = len(mdp.outcome_state)
        sizes = len(mdp.states), len(mdp.choice_label) + loops, transitions + loops
        assert sizes == (model.nr_states, model.nr_choices, model.nr_transitions)
        paid = model.reward_models["r"]
        per_state = np.diff(mdp.choice_start)
        if paid.has_state_rewards:
            counts = np.diff(model.nondeterministic_choice_indices)
            total = np.dot(paid.state_rewards, counts)
            assert np.array_equal(np.sort(counts), np.sort(np.maximum(per_state, 1)))
        else:
            total = sum(paid.state_action_rewards)
        assert math.isclose(mdp.outcome_probability @ mdp.outcome_reward, total)
        del mdp, model, paid
        return Row(f"{work}, {transitions:,} transitions", "Storm", *race(ours, storm, rounds=3), 5, remark)


def against_open_spiel(work: str, path: Path, params: dict[str, int], name: str) -> Row:
    def walk(state) -> int:
        if state.is_terminal():
            state.returns()
            return 1
        return 1 + sum([walk(state.child(action)) for action in state.legal_actions()])

    def theirs() -> int:
        return walk(pyspiel.load_game(name).new_initial_state())

    def ours():
        return gdl.load(path, params)

    nodes = ours().node_count
    assert nodes == theirs()
    return Row(f"build {work}, {nodes:,} nodes", "OpenSpiel, walked from Python", *race(ours, theirs), 2)


def against_an_mdp(name: str, twin: str, **params: object) -> Row:
    # An MDP has no sum of payoffs to check.
    text = (EXAMPLES / f"{name}.game").read_text("utf-8").replace("expect zero_sum", "")
    game, mdp = gdl.loads(text, params), gdl.loads(twin, params)
    assert np.array_equal(game.branch_target, mdp.branch_target)
    assert np.array_equal(game.branch_reward[:, 0], mdp.branch_reward)
    work = f"build {name} as a stochastic game, {len(game.branch_target):,} transitions"
    del game, mdp
    times = race(lambda: gdl.loads(text, params), lambda: gdl.loads(twin, params))
    return Row(work, "an MDP with the same transitions", *times, 1)


def car_rental() -> Row:
    def ours():
        return gdl.run(gdl.load(EXAMPLES / "car_rental.game"), "bellman")

    values, expected = ours().values, by_hand.car_rental()
    assert all(math.isclose(values[f"lots({a}, {b})"], v, rel_tol=1e-6) for (a, b), v in np.ndenumerate(expected))
    return Row("build and solve Jack's car rental", "NumPy by hand", *race(ours, by_hand.car_rental), 1 / 5)


def savings(points: int) -> Row:
    def ours():
        return gdl.load(MODELS / "savings.game", points=points)

    mdp, (rewards, _) = ours(), by_hand.savings(points)
    found = mdp.branch_reward[mdp.branch_start[: len(mdp.choice_label)]]
    # Where exactly nothing is left to eat, rounding decides.
    assert np.allclose(np.sort(found[found > -20]), np.sort(rewards[rewards > -20]))
    times = race(ours, lambda: by_hand.savings(points))
    return Row(f"build a savings problem, {len(rewards):,} choices", "NumPy by hand", *times, 1 / 3)


def first_price(top: int) -> Row:
    def ours():
        return gdl.load(EXAMPLES / "first_price.game", top=top)

    game, (nodes, payoffs) = ours(), by_hand.first_price(top)
    assert (game.node_count, len(game.infosets)) == (len(nodes), max(nodes) + 1)
    assert sorted(map(tuple, game.payoffs[game.ends].tolist())) == sorted(payoffs)
    times = race(ours, lambda: by_hand.first_price(top))
    return Row(f"build a first-price auction, {len(nodes):,} nodes", "a plain Python program", *times, 2)


def plain_queue(capacity: int) -> tuple[list[int], list[int], list[float], list[float]]:
    """examples/queue.game, searched by a loop that knows only that model."""
    numbers, queue = {0: 0}, [0]
    starts, targets, probabilities, rewards = [0], [], [], []
    for n in queue:
        for entering in (1, 0) if n < capacity else (0,):
            outcomes = [(0.45, n + entering, 12 * entering - n), (0.55, max(n - 1, 0), -n)]
            for p, target, reward in outcomes if n or entering else [(1.0, 0, 0)]:
                if target not in numbers:
                    numbers[target] = len(queue)
                    queue.append(target)
                targets.append(numbers[target])
                probabilities.append(p)
                rewards.append(reward)
            starts.append(len(targets))
    return starts, targets, probabilities, rewards


def thin_queue(capacity: int) -> Row:
    def ours():
        return gdl.load(EXAMPLES / "queue.game", capacity=capacity)

    mdp, (starts, _, probabilities, rewards) = ours(), plain_queue(capacity)
    assert mdp.outcome_start.tolist() == starts
    assert math.isclose(mdp.outcome_probability @ mdp.outcome_reward, np.dot(probabilities, rewards))
    times = race(ours, lambda: plain_queue(capacity))
    return Row(f"build a queue {capacity:,} states deep", "a plain Python loop", *times, 1 / 10)


def written_out(nodes: int, player: int = 0) -> str:
    """A binary tree with about that many nodes."""
    if nodes < 3:
        return f"({nodes}, {player})"
    left, right = (written_out(part, 1 - player) for part in (nodes // 2, (nodes - 1) // 2))
    return f"{'AB'[player]} {{\nl -> {left}\nr -> {right}\n}}"


def linear_in_size(nodes: int) -> Row:
    large, small = (f"game\nplayers A, B\nstart {written_out(count)}" for count in (nodes, nodes // 8))
    sizes = [len(gdl.loads(text).node_infoset) for text in (large, small)]
    ours, smaller = race(lambda: gdl.loads(large), lambda: gdl.loads(small))
    work = f"build a written-out tree of {sizes[0]:,} nodes"
    return Row(work, f"one of {sizes[1]:,}, scaled up", ours, smaller * sizes[0] / sizes[1], 0.8, "linear is 1")


def against_lark(nodes: int) -> Row:
    text = f"game\nplayers A, B\nstart {written_out(nodes)}"
    parser = lark.Lark(GRAMMAR.read_text("utf-8"), parser="lalr", start="file")
    work = f"build a written-out tree of {gdl.loads(text).node_count:,} nodes"
    return Row(work, "Lark's parse of the text", *race(lambda: gdl.loads(text), lambda: parser.parse(text)), 1 / 2)


def rows(scale: float = 1) -> Iterator[Row]:
    side, stock, length = (max(int(size * scale), 3) for size in (1000, 700, 31))
    grid = EXAMPLES / "slippery_grid.game"
    peak = peak_megabytes(f"import gdl; gdl.load({str(grid)!r}, size={side})")
    remark = f"peak {peak:.0f} MB"
    yield against_storm(f"build the grid {side}²", grid.read_text("utf-8"), GRID_PRISM.format(size=side), side, remark)
    yield against_storm("build a store with many actions", STORE, store_prism(stock), stock)
    yield against_storm("build two queues", QUEUES, QUEUES_PRISM.format(size=side), side)
    yield against_storm("build a network of four queues", NETWORK, NETWORK_PRISM.format(size=length), length)
    yield against_an_mdp("pursuit", PURSUIT_MDP, size=max(int(317 * scale), 6))
    yield against_an_mdp("nim", NIM_MDP, heaps=[max(int(heap * scale), 1) for heap in (9, 13, 17, 21)])
    yield car_rental()
    yield savings(max(int(500 * scale), 100))
    yield against_open_spiel("tic-tac-toe", EXAMPLES / "tic_tac_toe.game", {}, "tic_tac_toe")
    yield against_open_spiel("Kuhn poker for five", EXAMPLES / "kuhn3.game", {"n": 5}, "kuhn_poker(players=5)")
    goofspiel = "turn_based_simultaneous_game(game=goofspiel(num_cards=4))"
    yield against_open_spiel("Goofspiel with four cards", MODELS / "goofspiel.game", {}, goofspiel)
    yield first_price(max(int(30 * scale), 3))
    yield thin_queue(int(100_000 * scale))
    yield linear_in_size(int(131_072 * scale) - 1)
    yield against_lark(int(131_072 * scale) - 1)
