"""What the rules that remember their payoffs report."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

import gdl


@attrs.frozen
class Averaging(gdl.ActionLearner):
    """A rule whose records have a `count` of uses and the `total` that they paid."""

    def report(self, layout: gdl.Layout, memory: Any) -> Mapping[str, Any]:
        counts = memory["count"].mean(axis=0)
        values = memory["total"].mean(axis=0) / np.where(counts, counts, np.nan)
        return {
            "counts": gdl.ByChoice(layout.model, counts),
            "action_values": gdl.ByChoice(layout.model, values, title="action values"),
        }
