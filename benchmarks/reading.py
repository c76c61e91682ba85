"""Reading a table of a million rows, and an .efg file of 87,381 nodes."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyspiel

import gdl
from benchmarks.harness import Row, race

ACTIONS, OUTCOMES = 2, 4


def random_table(count: int, distinct: bool) -> pl.DataFrame:
    """Named states with random successors. The probabilities and rewards are all distinct, or only a few."""
    random, states = np.random.default_rng(1), count // (ACTIONS * OUTCOMES)
    state, action, outcome = np.indices((states, ACTIONS, OUTCOMES)).reshape(3, -1)
    pairs = states * ACTIONS
    chances = random.dirichlet(np.ones(OUTCOMES), pairs) if distinct else np.tile([0.1, 0.2, 0.3, 0.4], (pairs, 1))
    target = (np.repeat(random.integers(states, size=pairs), OUTCOMES) + 7 * outcome) % states
    return pl.DataFrame(
        {
            "state": "s" + pl.Series(state).cast(pl.String),
            "action": pl.Series(["wait", "work"]).gather(action),
            "next": "s" + pl.Series(target).cast(pl.String),
            "prob": chances.ravel(),
            "reward": random.normal(size=len(state)) if distinct else random.integers(-9, 10, len(state)),
        }
    )


def check_table(mdp: gdl.Mdp, frame: pl.DataFrame) -> None:
    assert np.array(mdp.states.tolist())[mdp.outcome_state].tolist() == frame["next"].to_list()
    assert np.allclose(mdp.outcome_probability, frame["prob"].to_numpy(), rtol=1e-14, atol=0)
    assert np.array_equal(mdp.outcome_reward, frame["reward"].to_numpy())


def csv_row(folder: Path, count: int, distinct: bool) -> Row:
    path = folder / "table.csv"
    random_table(count, distinct).write_csv(path)
    check_table(gdl.load(path, discount=0.9), pl.read_csv(path))
    ours, theirs = race(lambda: gdl.load(path, discount=0.9), lambda: pl.read_csv(path))
    work = f"CSV table, {count:,} rows, {'all' if distinct else 'few'} numbers distinct"
    return Row(work, "polars.read_csv", ours, theirs, 1 / 5)


def split_and_intern(body: str) -> list[int]:
    codes: dict[str, int] = {}
    return [codes.setdefault(cell, len(codes)) for line in body.splitlines() for cell in line.split()]


def inline_row(count: int) -> Row:
    frame = random_table(count, distinct=False)
    body = frame.write_csv(separator=" ")
    text = f"mdp\ndiscount 0.9\ntable {{\n{body}}}\n"
    check_table(gdl.loads(text), frame)
    assert len(split_and_intern(body)) == frame.width * (count + 1)
    ours, theirs = race(lambda: gdl.loads(text), lambda: split_and_intern(body), rounds=3)
    return Row(f"inline table, {count:,} rows", "splitting and interning in Python", ours, theirs, 1 / 3)


def random_efg(depth: int) -> str:
    """Two players take turns at four actions, seeing everything."""
    random, lines, waiting = np.random.default_rng(1), ['EFG 2 R "Random" { "A" "B" }', '""', ""], [0]
    numbered = [0, 0, 0]
    while waiting:
        level = waiting.pop()
        kind = 2 if level == depth else level % 2
        numbered[kind] += 1
        if level == depth:
            lines.append('t "" {} "" {{ {}, {} }}'.format(numbered[kind], *random.integers(1, 1000, 2)))
        else:
            lines.append(f'p "" {kind + 1} {numbered[kind]} "" {{ "a" "b" "c" "d" }} 0')
            waiting += [level + 1] * 4
    return "\n".join(lines) + "\n"


def efg_row(folder: Path, depth: int) -> Row:
    path = folder / "tree.efg"
    path.write_text(random_efg(depth))
    game, peer = gdl.load(path), pyspiel.load_efg_game(path.read_text())
    for play in np.random.default_rng(2).choice(list("abcd"), (20, depth)).tolist():
        state = peer.new_initial_state()
        for label in play:
            state.apply_action(state.string_to_action(label))
        assert state.returns() == game.payoff(*play)
    ours, theirs = race(lambda: gdl.load(path), lambda: pyspiel.load_efg_game(path.read_text()))
    return Row(f".efg file, {game.node_count:,} nodes", "OpenSpiel's C++ reader", ours, theirs, 1 / 3)


def rows(count: int = 1_000_000, depth: int = 8) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield csv_row(Path(folder), count, distinct=False)
        yield csv_row(Path(folder), count, distinct=True)
        yield inline_row(count)
        yield efg_row(Path(folder), depth)
