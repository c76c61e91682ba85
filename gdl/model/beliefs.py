# mypy: disable-error-code="empty-body"
"""What the mover at each information set believes about the play so far."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gdl.hooks import supplied
from gdl.model.game import GameTree
from gdl.model.views import point_of

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


class Beliefs(Mapping[str, dict[str, Any]]):
    """Information set → play → probability, from an array with an entry for each node of the tree.

    A decision's entry is its probability given its set; the other entries are not read. A play is written as
    `gdl info --list` prints it.
    """

    def __init__(self, game: GameTree, array: ArrayLike) -> None:
        self.model = game
        """The game whose names it reads by."""
        self.array = np.asarray(array)
        """An entry for every node."""

    @cached_property
    def _nodes(self) -> list[list[int]]:
        nodes: list[list[int]] = [[] for _ in range(len(self.model.points))]
        for node, infoset in enumerate(self.model.node_infoset.tolist()):
            if infoset >= 0:
                nodes[infoset].append(node)
        return nodes

    def __getitem__(self, infoset: object) -> dict[str, Any]:
        return self.at(point_of(infoset, self.model.points, self.model.point_noun))

    def at(self, infoset: int) -> dict[str, Any]:
        """The entry of the information set with that number."""
        return {play_name(self.model.play(node)): self.array.item(node) for node in self._nodes[infoset]}

    def __iter__(self) -> Iterator[str]:
        return iter(self.model.points)

    def __len__(self) -> int:
        return len(self.model.points)

    @supplied
    def to_polars(self) -> pl.DataFrame:
        """A table with a row for each information set and play."""

    @supplied
    def to_pandas(self) -> pd.DataFrame:
        """The table of `to_polars`, for pandas, which must be installed."""

    def __repr__(self) -> str:
        first = {name: self[name] for name in self.model.points[:20]}
        return repr(first)[:-1] + (", ...}" if len(self) > 20 else "}")


def play_name(play: list[str]) -> str:
    return ", ".join(play) or "(the start)"
