"""Models as environments for other libraries' agents. The libraries are an extra, so they are imported on use."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from gdl.io.problems import MISSING_EXTRA, WRONG_KIND
from gdl.model.game import GameTree
from gdl.model.mdp import Mdp
from gdl.model.stochastic import StochasticGame

if TYPE_CHECKING:
    from gdl.io.game_env import GameEnv
    from gdl.io.mdp_env import MdpEnv
    from gdl.io.parallel_env import StochasticEnv


def to_gymnasium(mdp: Mdp, render_mode: str | None = None) -> MdpEnv:
    """A Gymnasium environment. Observation `i` is `mdp.states[i]`, and action `j` is `mdp.labels[j]`."""
    if not isinstance(mdp, Mdp):
        raise WRONG_KIND.error(None, "only an MDP can be a Gymnasium environment", "for a game, use gdl.to_pettingzoo")
    _require("gymnasium")
    from gdl.io.mdp_env import MdpEnv

    return MdpEnv(mdp.rounded(), render_mode)


def to_pettingzoo(game: GameTree | StochasticGame, render_mode: str | None = None) -> GameEnv | StochasticEnv:
    """A PettingZoo environment whose agents are the players.

    A tree gives an AEC one, in which each sees only their information set. A stochastic game gives a parallel one.
    """
    if not isinstance(game, GameTree | StochasticGame):
        raise WRONG_KIND.error(None, "only a game can be a PettingZoo environment", "for an MDP, use gdl.to_gymnasium")
    _require("pettingzoo")
    from gdl.io.game_env import GameEnv
    from gdl.io.parallel_env import StochasticEnv

    if isinstance(game, StochasticGame):
        return StochasticEnv(game.rounded(), render_mode)
    return GameEnv(game.rounded(), render_mode)


def _require(package: str) -> None:
    if not find_spec(package):
        raise MISSING_EXTRA.error(None, f"{package} is not installed", "pip install 'gdl-lang[environments]'")
