"""What the rules report whose play never settles, though its frequencies may."""

from typing import Any

import attrs

import gdl


@attrs.frozen
class Frequencies(gdl.ActionLearner):
    """Its policy is how often each action was played. The blind first move at a set is left out, and the next is in."""

    memory = {"replies": 0.0, "visits": 0.0}

    def policy_weights(self, layout: gdl.Layout, memory: Any, playing: Any) -> Any:
        return memory["replies"] + playing

    def notes(self, layout: gdl.Layout) -> list[str]:
        return ["The policy is the frequency of each action over a whole run. The values are those of that policy."]


def count_reply(actions: Any, chosen: int) -> None:
    """A set's `visits` are kept in its first record."""
    actions[chosen].replies += actions[0].visits > 0
    actions[0].visits += 1
