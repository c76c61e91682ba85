"""Rows of the graph as they are found, one at a time or as columns."""

from __future__ import annotations

import numpy as np

from gdl.builder.amounts import joined
from gdl.builder.columns.kinds import Array, Scaled, listed, take_one
from gdl.builder.columns.rows import concatenate
from gdl.builder.values import Value, Values


class Records:
    """A table with named fields. A field of whole numbers may be given as an array."""

    def __init__(self, *fields: str) -> None:
        self.fields = {name: position for position, name in enumerate(fields)}
        self.count = 0
        self._sizes: list[int] = []
        self._blocks: list[Values] = []
        self._singles: list[Values] = []

    def add(self, size: int, *fields: Value) -> None:
        """Add `size` rows, or one of single values if that is 0."""
        self.count += size or 1
        if not size:
            self._singles.append(fields)
            return
        if self._singles:
            self._close()
        self._sizes.append(size)
        self._blocks.append(fields)

    def cut(self, count: int) -> None:
        """Keep only the rows that there were when there were so many."""
        if count < self.count - len(self._singles):
            self._close()
        while self.count > count:
            if self._singles:
                self._singles.pop()
                self.count -= 1
                continue
            size, block = self._sizes.pop(), self._blocks.pop()
            self.count -= size
            if self.count < count:  # singles from before and after were joined
                kept = slice(count - self.count)
                self.add(kept.stop, *[take_one(each, kept) for each in block])

    def clear(self) -> None:
        self.count, self._sizes, self._blocks, self._singles = 0, [], [], []

    def array(self, field: str) -> Array:
        """A field of whole numbers."""
        numbers, start, parts = np.empty(self.count, np.int32), 0, self._parts(field)
        if parts and {np.ndarray}.issuperset(map(type, parts)):
            return np.concatenate(parts, out=numbers)
        for part, size in zip(parts, self._sizes, strict=True):
            numbers[start : start + size] = part.top if type(part) is Scaled else part
            start += size
        return numbers

    def column(self, field: str) -> Value:
        return concatenate(self._parts(field), self._sizes)

    def numbers(self, field: str) -> Value:
        """A field of probabilities or rewards."""
        return joined(self._parts(field), self._sizes)

    def _parts(self, field: str) -> list[Value]:
        self._close()
        position = self.fields[field]
        return [block[position] for block in self._blocks]

    def _close(self) -> None:
        if self._singles:
            self._sizes.append(len(self._singles))
            self._blocks.append(tuple([listed(values) for values in zip(*self._singles, strict=True)]))
            self._singles = []
