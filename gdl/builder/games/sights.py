"""What players are shown on the way from one move to the next."""

from __future__ import annotations

SHOWN = -3
"""The mover of what `show` tells."""
UNSEEN = -2
"""The audience of a move that not even its mover sees at once."""
Event = tuple[tuple[int, int], ...]
"""Movers and their labels: one pair, or several in a `together`."""
Sight = tuple[int, Event]
"""An audience, and what it sees."""


class Sights:
    """Sequences of sights, each known by a code. Code 0 is the empty one."""

    def __init__(self) -> None:
        self._parts: list[tuple[int | Sight, ...]] = [()]
        self._codes: dict[tuple[int | Sight, ...], int] = {}

    def add(self, *parts: int | Sight) -> int:
        """The code of those sequences and sights, one after another."""
        code = self._codes.setdefault(parts, len(self._parts))
        if code == len(self._parts):
            self._parts.append(parts)
        return code

    def together(self, audience: int, *movers_then_labels: int) -> int:
        """The audience sees all the moves as one event. A mover outside it sees their own."""
        count = len(movers_then_labels) // 2
        moves = tuple(sorted(zip(movers_then_labels[:count], movers_then_labels[count:], strict=True)))
        private = [(1 << mover, ((mover, label),)) for mover, label in moves if not audience >> mover & 1]
        return self.add((audience, moves), *private)

    def __getitem__(self, code: int) -> list[Sight]:
        sights: list[Sight] = []
        pending: list[int | Sight] = [code]
        while pending:
            part = pending.pop()
            if isinstance(part, int):
                pending += reversed(self._parts[part])
            else:
                sights.append(part)
        return sights
