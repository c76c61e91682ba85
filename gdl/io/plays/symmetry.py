"""Whether it matters which seat of a game a subject has."""

import numpy as np

from gdl.io.writing import is_simultaneous
from gdl.model.game import GameTree
from gdl.text import listed, show_number


def is_one_move(game: GameTree) -> bool:
    """Whether all the players move once, seeing nothing."""
    return len(game.points) == len(game.players) and is_simultaneous(game)


def asymmetry(game: GameTree) -> str | None:
    """Why the game is not one simultaneous move in which players who swap actions swap payoffs; None if it is."""
    if not is_one_move(game):
        return "it is not one simultaneous move of all its players"
    seats = range(len(game.players))
    names = [game.players[player] for player in game.infoset_player]
    offered = [[game.action_name(choice) for choice in game.choices(seat)] for seat in seats]
    for seat in seats:
        if set(offered[seat]) != set(offered[0]):
            return f"{names[0]} chooses from {listed(offered[0])}, and {names[seat]} from {listed(offered[seat])}"
    actions = sorted(offered[0])
    payoffs = game.payoffs[game.ends][:, game.infoset_player].astype(float).reshape(*map(len, offered), -1)
    payoffs = payoffs[np.ix_(*map(np.argsort, offered))]
    tolerance = 1e-12 * abs(payoffs).max()
    # Swaps of neighbours make every other order.
    for seat in seats[1:]:
        order = [*seats[: seat - 1], seat, seat - 1, *seats[seat + 1 :]]
        swapped = payoffs.transpose(*order, -1)[..., order]
        for *profile, paid in np.argwhere(abs(payoffs - swapped) > tolerance)[:1]:
            here, there = (show_number(each[*profile, paid]) for each in (payoffs, swapped))
            play, mirror = (listed(actions[profile[each]] for each in turn) for turn in (seats, order))
            return f"{names[paid]} gets {here} after {play}, but {names[order[paid]]} gets {there} after {mirror}"
    return None
