"""Every equilibrium of random square games: a whole run of `nash`, against lrsnash and QuantEcon.

lrsnash is exact, and is run as a command. QuantEcon works in floats, and takes no degenerate game.
"""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from quantecon import game_theory

import gdl
from benchmarks.harness import Row, race

SIZES = (10, 13, 16)
QUANTECON_FROM = 13
HIGHEST_PAYOFF = 10**6


def _ours(payoffs: np.ndarray) -> int:
    return len(gdl.run(gdl.GameTree.from_arrays(*payoffs), "nash").extreme_equilibria)


def _quantecon(payoffs: np.ndarray) -> int:
    game = game_theory.NormalFormGame(np.stack(payoffs, axis=-1) / HIGHEST_PAYOFF)
    return len(game_theory.vertex_enumeration(game))


def _lrsnash(payoffs: np.ndarray) -> int:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "game.txt")
        np.savetxt(file, np.vstack(payoffs), "%d", header="{} {}".format(*payoffs[0].shape), comments="")
        printed = subprocess.run(["lrsnash", file], check=True, capture_output=True, text=True, cwd=folder).stdout
    return int(re.findall(r"Number of equilibria found: (\d+)", printed)[0])


def rows(sizes: Sequence[int] = SIZES) -> Iterator[Row]:
    for size in sizes:
        games = np.random.default_rng(size).integers(HIGHEST_PAYOFF, size=(5 if size < 16 else 2, 2, size, size))
        peers = {"lrsnash": _lrsnash} if shutil.which("lrsnash") else {}
        if size >= QUANTECON_FROM:
            peers["QuantEcon"] = _quantecon
        counts = list(map(_ours, games))
        assert all(list(map(peer, games)) == counts for peer in peers.values())
        jobs = [lambda solve=solve, games=games: list(map(solve, games)) for solve in (_ours, *peers.values())]
        ours, *others = (seconds / len(games) for seconds in race(*jobs))
        for peer, theirs in zip(peers, others, strict=True):
            remark = f"the mean of {len(games)} games, with {min(counts)} to {max(counts)} equilibria"
            yield Row(f"nash, all equilibria, {size} × {size}", peer, ours, theirs, 2, remark)
