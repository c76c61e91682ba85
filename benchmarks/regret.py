"""CFR+ to a given nash_conv, against LiteEFG's.

Neither side's time includes building the tree. Both include preparing it: gdl's sequence form, and `set_graph`.
"""

import contextlib
import io
from collections.abc import Iterator

import attrs
import LiteEFG
import pyspiel
from LiteEFG.baselines import CFRplus

import gdl
from benchmarks.equilibria import LIARS_DICE
from benchmarks.harness import EXAMPLES, Row, race, seconds
from gdl.learning.runner import available_cores

BETWEEN_CHECKS = 5
AVERAGE = "linear-avg-iterate"


class Peer:
    def __init__(self, name: str) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            self.graph = CFRplus.graph()
            self.env = LiteEFG.OpenSpielEnv(pyspiel.load_game(name), traverse_type="Enumerate")
            self.preparing = seconds(lambda: self.env.set_graph(self.graph))

    def iterate(self, times: int) -> None:
        for _ in range(times):
            self.graph.update_graph(self.env)
            self.env.update_strategy(self.graph.current_strategy())

    def nash_conv(self) -> float:
        return sum(self.env.exploitability(self.graph.current_strategy(), AVERAGE))

    def value(self) -> float:
        return self.env.utility(self.graph.current_strategy(), AVERAGE)[0]


def _peer_solution(name: str, threads: int, target: float) -> tuple[float, int, float]:
    """Its time, its iterations and the first player's value. Its checks of nash_conv are not timed."""
    LiteEFG.set_threads(threads)
    peer = Peer(name)
    taken, iterations = peer.preparing, 0
    while not iterations or peer.nash_conv() > target:
        taken += seconds(lambda: peer.iterate(BETWEEN_CHECKS))
        iterations += BETWEEN_CHECKS
    return taken, iterations, peer.value()


def _row(game: gdl.GameTree, name: str, nash_conv: float, target: float, rounds: int) -> Row:
    def solve() -> gdl.Result:
        return gdl.run(attrs.evolve(game), "cfr-plus", tolerance=nash_conv)  # a copy has no sequence form yet

    result = solve()
    theirs, needed, value = min(_peer_solution(name, threads, nash_conv) for threads in (1, available_cores()) * rounds)
    assert result.metrics["nash_conv"]["mean"] <= nash_conv
    assert abs(result.start_value[0] - value) <= 2 * nash_conv, "the peer solves another game"
    (ours,) = race(solve)
    work = f"cfr-plus, {game.title}, {game.node_count:,} nodes, to nash_conv {nash_conv:g}"
    return Row(work, "LiteEFG", ours, theirs, target, f"{result.episodes:,} iterations against {needed:,}")


def rows(faces: int = 7) -> Iterator[Row]:
    yield _row(gdl.load(EXAMPLES / "leduc.game"), "leduc_poker", 1e-3, 2, rounds=2)
    yield _row(gdl.loads(LIARS_DICE, faces=faces), f"liars_dice(dice_sides={faces})", 1e-2, 10, rounds=1)
