"""The groups of observations that standard errors take to be independent."""

from __future__ import annotations

import attrs
import numpy as np

from gdl.diagnostics import suggest, usage_error
from gdl.fitting.likelihood import Observations
from gdl.model.arrays import Ints

KINDS = ("session", "subject", "choice")
"""From the widest to the narrowest."""


@attrs.frozen(eq=False)
class Clusters:
    by: str
    count: int
    of_each: Ints
    """For each observation, its cluster's number."""

    @classmethod
    def of(cls, observations: Observations, wanted: str | None) -> Clusters:
        """By default, the widest kind of which there are two or more."""
        if wanted not in (None, *KINDS):
            raise usage_error(f"errors cannot be clustered by `{wanted}`", suggest(str(wanted), KINDS))
        plays, moves = observations.plays, observations.moves
        subjects = plays.moves.subject[moves]
        keys = dict(zip(KINDS, [plays.subject_session[subjects], subjects, moves], strict=True))
        by = wanted or next((kind for kind in KINDS if np.ptp(keys[kind])), KINDS[-1])
        distinct, of_each = np.unique(keys[by], return_inverse=True)
        if wanted and len(distinct) == 1:
            raise usage_error(f"errors cannot be clustered by {by}, since the data have only one", "leave that out")
        return cls(by, len(distinct), of_each)
