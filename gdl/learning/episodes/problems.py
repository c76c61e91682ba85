"""What can go wrong in the episode loop."""

from gdl.diagnostics import Problem

BAD_RULE = Problem("L030", "bad-rule", "A learner's rule or memory is not declared as the episode loop needs.")
UNCOMPILABLE_RULE = Problem("L031", "uncompilable-rule", "A learner's rule cannot be compiled.")
RULE_RAISED = Problem("L032", "rule-raised", "A learner's rule raised an exception.")
BAD_MEMORY = Problem("L033", "bad-memory", "Weights turned negative, infinite, NaN or all zero, or values NaN.")
BAD_CHOICE = Problem("L034", "bad-choice", "A learner's `choose` returned a position that is not on offer.")
TOO_MUCH_MEMORY = Problem("L040", "too-much-memory", "The runs together would need too much memory.")
TOO_MANY_STRATEGIES = Problem("L041", "too-many-strategies", "A player has too many strategies to learn over.")
HAS_HORIZON = Problem("L042", "has-horizon", "A learner of one policy for all stages was given a horizon.")
NEGATIVE_PAYOFF = Problem("L043", "negative-payoff", "A learner that adds payoffs to weights met a negative payoff.")
TOO_MANY_PLAYERS = Problem("L044", "too-many-players", "A game has too many players for the episode loop.")
NO_FORGONE = Problem(
    "L035", "no-forgone-payoffs", "A rule over strategies asks for forgone payoffs that are not known."
)
NOT_REPLAYABLE = Problem("L036", "not-replayable", "Observed play cannot be replayed through a learner.")
NOTHING_TO_PREDICT = Problem("L045", "prediction-in-a-game", "A learner was asked to predict a policy in a game.")
