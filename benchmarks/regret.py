"""CFR+ on Leduc poker, to a given nash_conv, against LiteEFG's. Neither side's time includes building the tree."""

import contextlib
import io
from collections.abc import Iterator

import attrs
import LiteEFG
import pyspiel
from LiteEFG.baselines import CFRplus

import gdl
from benchmarks.harness import EXAMPLES, Row, race, seconds
from gdl.learning.runner import available_cores

NASH_CONV = 1e-3
LEDUC_VALUE = -0.0856064
AVERAGE = "linear-avg-iterate"


class Peer:
    def __init__(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            self.graph = CFRplus.graph()
            self.env = LiteEFG.OpenSpielEnv(pyspiel.load_game("leduc_poker"), traverse_type="Enumerate")
            self.env.set_graph(self.graph)

    def iterate(self, times: int) -> None:
        for _ in range(times):
            self.graph.update_graph(self.env)
            self.env.update_strategy(self.graph.current_strategy())

    def nash_conv(self) -> float:
        return sum(self.env.exploitability(self.graph.current_strategy(), AVERAGE))

    def value(self) -> float:
        return self.env.utility(self.graph.current_strategy(), AVERAGE)[0]


def _peer_seconds(threads: int, iterations: int, target: float) -> float:
    LiteEFG.set_threads(threads)
    peer = Peer()
    taken = seconds(lambda: peer.iterate(iterations))
    assert peer.nash_conv() <= target
    return taken


def rows(target: float = NASH_CONV) -> Iterator[Row]:
    game = gdl.load(EXAMPLES / "leduc.game")

    def solve() -> gdl.Result:
        return gdl.run(attrs.evolve(game), "cfr-plus", tolerance=target)  # a copy has no sequence form yet

    # The peer is told in advance how many iterations it needs, so it pays for no checks.
    result, peer, needed = solve(), Peer(), 0
    while not needed or peer.nash_conv() > target:
        peer.iterate(10)
        needed += 10
    assert result.metrics["nash_conv"]["mean"] <= target
    assert abs(result.start_value[0] - LEDUC_VALUE) <= target and abs(peer.value() - LEDUC_VALUE) <= target

    (ours,) = race(solve)
    theirs = min(_peer_seconds(threads, needed, target) for threads in (1, 1, available_cores(), available_cores()))
    remark = f"{result.episodes:,} iterations against {needed:,}"
    yield Row(f"cfr-plus, Leduc poker, to nash_conv {target:g}", "LiteEFG", ours, theirs, 2, remark)
