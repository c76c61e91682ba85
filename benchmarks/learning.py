"""The episode loop: CPR beside a scalar C loop, a new learner beside a-CPR, and Q-learning beside Gymnasium."""

import ctypes
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs
import gymnasium
import numpy as np

import gdl
from benchmarks.harness import EXAMPLES, Row, race, seconds
from gdl.learning.episodes.sampling import shares
from gdl.learning.episodes.strategies import Strategies
from gdl.learning.runner import available_cores
from gdl.model.arrays import starts_of
from gdl.model.names import ListedNames
from gdl.scaffold import package_files
from gdl.text import counted
from gdl_cpr import ActionCpr

C_LOOP = "scalar C, -O3"
RUNS, EPISODES, LONG_RUN = 256, 10**5, 10**9
LAKE_EPISODES = 10**5
# Widths and depths. In the large trees, a player has more strategies than s-CPR takes.
SMALL_TREES = (2, 3), (3, 3), (2, 5), (4, 3), (3, 4)
LARGE_TREES = (4, 5), (4, 8)
ONE_THREAD_TREES = (5, 3), (4, 5), (3, 8), (4, 8)


@attrs.frozen
class PlainCpr(ActionCpr):
    """a-CPR that plays every episode singly."""

    leap = None


def random_tree(width: int, depth: int) -> gdl.GameTree:
    """Two players take turns, and payoffs are uniform on 1 to 10."""
    level = np.repeat(np.arange(depth + 1), width ** np.arange(depth + 1))
    nodes, sets = len(level), int((level < depth).sum())
    payoffs = np.random.default_rng(1).uniform(1, 10, (nodes, 2)) * (level == depth)[:, None]
    return gdl.GameTree(
        title=f"random tree, {nodes:,} nodes",
        players=("A", "B"),
        points=ListedNames([f"n{node}" for node in range(sets)]),
        labels=tuple(f"a{action}" for action in range(width)),
        choice_start=np.arange(sets + 1) * width,
        choice_label=np.arange(nodes - 1) % width,
        infoset_player=level[:sets] % 2,
        child_start=starts_of(width * (level < depth), 1),
        node_infoset=np.where(level < depth, np.arange(nodes), gdl.GameTree.END),
        node_label=np.append(-1, np.arange(nodes - 1) % width),
        node_probability=np.ones(nodes),
        payoffs=payoffs,
    )


def _address(array: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def _actions_of(layout: Strategies) -> np.ndarray:
    """Strategies × information sets: the position of the action taken, at the sets that the strategy can reach."""
    game, roots = layout.model, len(layout.model.choice_label)
    actions = np.zeros((layout.size, len(game.points)), np.uint8)
    numbers = {roots + player: np.arange(count) for player, count in enumerate(np.diff(layout.start))}
    for infoset, player in enumerate(game.infoset_player):
        choices = game.choices(infoset)
        digit = numbers[layout.hangs_from[infoset]] // layout.strides[infoset] % layout.set_counts[infoset]
        firsts = layout.offsets[choices] - layout.offsets[choices.start]
        actions[layout.start[player] : layout.start[player + 1], infoset] = np.searchsorted(firsts, digit, "right") - 1
        numbers |= {choice: digit - first for choice, first in zip(choices, firsts, strict=True)}
    return actions


class Baseline:
    """The C loops on one game, with the default initial indices."""

    def __init__(self, library: ctypes.CDLL, game: gdl.GameTree) -> None:
        self.library, self.game, infoset = library, game, game.node_infoset
        player = np.append(game.infoset_player, [game.END, game.CHANCE])[infoset]
        columns = player, infoset, game.choice_start[infoset], game.child_start[:-1], np.diff(game.child_start)
        self._nodes = np.column_stack(columns).astype(np.int32)
        arrays = self._nodes, game.node_probability, game.payoffs
        self._struct = np.array([*(array.ctypes.data for array in arrays), len(game.players), len(game.points)])

    def job(self, learner: str, runs: int, episodes: int, jobs: int) -> Callable[[], Callable[[], np.ndarray]]:
        """The job returns a function that gives the runs' policies, so that C is timed for its loop alone."""
        game, length = self.game, ctypes.c_int64(episodes)
        layout = gdl.Layout(game) if learner == "a-cpr" else Strategies(game)
        initial = game.payoffs.max(axis=0)[layout.player] * layout.stands_for
        seeds = np.random.PCG64(2).random_raw((runs, 4))
        if learner == "a-cpr":
            totals = np.add.reduceat(initial, game.choice_start[:-1])
        else:
            actions = _actions_of(layout)

        def one(seed: np.ndarray) -> np.ndarray:
            weights, struct = initial.copy(), _address(self._struct)
            if learner == "a-cpr":
                own_totals = totals.copy()
                self.library.a_cpr(struct, _address(weights), _address(own_totals), length, _address(seed))
            else:
                tables = _address(layout.start), _address(actions)
                self.library.s_cpr(struct, _address(weights), *tables, length, _address(seed))
            return weights

        def every() -> Callable[[], np.ndarray]:
            with ThreadPoolExecutor(jobs) as pool:
                weights = list(pool.map(one, seeds))
            return lambda: shares(game.choice_start, layout.by_choice(np.array(weights)))

        return every


def _ours(model: gdl.Model, learner: Any, runs: int, episodes: int, **settings: Any) -> Callable[[], gdl.Result]:
    return lambda: gdl.run(model, learner, runs=runs, episodes=episodes, seed=1, **settings)


def _cpr_row(library: ctypes.CDLL, game: gdl.GameTree, learner: str, target: float, jobs: int) -> Row:
    ours = _ours(game, learner, RUNS, EPISODES, jobs=jobs)
    theirs = Baseline(library, game).job(learner, RUNS, EPISODES, jobs)
    mine, other = ours().each_run["start_value"], gdl.analysis.expected_payoffs(game, theirs()())
    error = np.sqrt((mine.var(axis=0) + other.var(axis=0)) / RUNS)
    assert (abs(mine.mean(axis=0) - other.mean(axis=0)) < 5 * error).all(), "the C loop learns something else"
    work = f"{learner}, {game.title}, {RUNS} × {EPISODES:,} episodes, {counted(jobs, 'thread')}"
    return Row(work, C_LOOP, *race(ours, theirs), target)


def _long_run_row(library: ctypes.CDLL, game: gdl.GameTree) -> Row:
    ours, theirs = _ours(game, "a-cpr", 1, LONG_RUN), Baseline(library, game).job("a-cpr", 1, LONG_RUN, 1)
    assert ours().each_run["count"][0, game.choices(0)].sum() == LONG_RUN, "episodes were lost"
    return Row(f"a-cpr, {game.title}, one run of {LONG_RUN:,} episodes", C_LOOP, *race(ours), seconds(theirs), 30)


def _generated_row(folder: Path, game: gdl.GameTree) -> Row:
    rule = folder / "gdl_fading.py"
    rule.write_text(package_files("fading", "game")[rule.name])
    jobs = [_ours(game, learner, RUNS, EPISODES) for learner in (str(rule), PlainCpr())]
    for job in jobs:
        job()
    return Row(f"the generated learner, {game.title}", "a-cpr, plain stepping", *race(*jobs), 0.5)


def _python_q_learning(lake: Any, steps: int, discount: float) -> None:
    values = [[0.0] * lake.action_space.n for _ in range(lake.observation_space.n)]
    draws, (state, _) = random.Random(1), lake.reset(seed=1)
    for _ in range(steps):
        row = values[state]
        action = draws.randrange(len(row)) if draws.random() < 0.1 else row.index(max(row))
        state, reward, ended, cut, _ = lake.step(action)
        row[action] += 0.1 * (reward + discount * max(values[state]) * (not ended) - row[action])
        if ended or cut:
            state, _ = lake.reset()


def _lake_row(jobs: int) -> Row:
    lake, discount, their_steps = gymnasium.make("FrozenLake-v1"), 0.99, 50_000
    ours = _ours(gdl.Mdp.from_gymnasium(lake, discount), "q-learning", 10, LAKE_EPISODES, max_steps=100, jobs=jobs)
    result = ours()
    assert result.metrics["optimality_gap"]["mean"] < 0.05, "q-learning has not learnt the lake"
    mine, other = race(ours, lambda: _python_q_learning(lake, their_steps, discount))
    remark = f"the peer has one thread, and its time is scaled to {result.steps:,} steps"
    work = f"q-learning, FrozenLake, {counted(jobs, 'thread')}"
    return Row(work, "Python over Gymnasium", mine, other * result.steps / their_steps, 500, remark)


def rows() -> Iterator[Row]:
    chain_store, centipede, kuhn = (
        gdl.load(EXAMPLES / f"{name}.game") for name in ("chain_store", "centipede", "kuhn")
    )
    chance = attrs.evolve(kuhn, payoffs=kuhn.payoffs + 3 * (kuhn.node_infoset == kuhn.END)[:, None])
    small, large = ([random_tree(*shape) for shape in shapes] for shapes in (SMALL_TREES, LARGE_TREES))
    with tempfile.TemporaryDirectory() as scratch:
        built, source = Path(scratch, "cpr.so"), Path(__file__).with_name("cpr.c")
        subprocess.run(["cc", "-O3", "-march=native", "-shared", "-fPIC", "-o", built, source], check=True)
        library = ctypes.CDLL(str(built))
        for learner, more in ("a-cpr", large), ("s-cpr", []):
            yield _cpr_row(library, chain_store, learner, 5, available_cores())
            for game in [centipede, chance, *small, *more]:
                yield _cpr_row(library, game, learner, 2, available_cores())
        for shape in ONE_THREAD_TREES:
            yield _cpr_row(library, random_tree(*shape), "a-cpr", 2, 1)
        for game in chain_store, large[0]:
            yield _long_run_row(library, game)
            yield _generated_row(Path(scratch), game)
    yield from map(_lake_row, [available_cores(), 1])
