"""What the analyses refuse."""

from gdl.diagnostics import Problem
from gdl.model.game import GameTree
from gdl.model.properties import Property

UNSUITED_GAME = Problem("M020", "unsuited-game", "An analysis needs a property that the game lacks.")
NORMAL_FORM_TOO_LARGE = Problem("M021", "normal-form-too-large", "A game has too many pure strategy profiles to list.")


def require(need: Property, game: GameTree, subject: str) -> None:
    if witness := need.witness(game):
        message = f"{subject} needs {need.meaning}, but {witness.text}"
        raise UNSUITED_GAME.error(witness.span, message, notes=witness.notes)
