"""Labels as numbers, and how names are kept apart."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from gdl.builder.values import Value, Values, check_exact, spell, spell_call
from gdl.model.arrays import Ints, first_rows
from gdl.syntax.literals import write_string

FIRST_LOOK = 1 << 16
"""Most models use all their labels within so many choices."""


def kept_apart(names: list[str], fuller: Callable[[int], str]) -> list[str]:
    """Distinct names. Those that clash are spelt in full by `fuller`, and numbered if they still do."""
    if len(set(names)) == len(names):
        return names
    counts = Counter(names)
    names = [fuller(position) if counts[name] > 1 else name for position, name in enumerate(names)]
    counts, taken = Counter(names), set(names)
    last: dict[str, int] = {}
    for position, name in enumerate(names):
        while counts[name] > 1 and names[position] in taken:
            last[name] = last.get(name, 0) + 1
            names[position] = f"{name} #{last[name]}"
        taken.add(names[position])
    return names


class Labels:
    """Two labels are one if they read the same with the strings in their arguments quoted."""

    def __init__(self) -> None:
        self.plain: list[str] = []
        self.quoted: list[str] = []
        self._by_text: dict[str, int] = {}
        self._by_call: dict[tuple[str, Values], int] = {}

    def code(self, word: str, *arguments: Value) -> int:
        code = self._by_call.get((word, arguments))
        if code is None:
            check_exact(arguments, "a label")
            quoted = spell_call(word, arguments, write_string)
            code = self._by_call[word, arguments] = self._by_text.setdefault(quoted, len(self.plain))
            if code == len(self.plain):
                self.plain.append(spell_call(word, arguments) if '"' in quoted else quoted)
                self.quoted.append(quoted)
        return code

    def of_value(self, value: Value) -> int:
        """The label that a `for` variable stands for."""
        check_exact([value], "a label")
        return self.code(spell(value))

    def texts(self, codes: Sequence[int]) -> list[str]:
        return kept_apart([self.plain[code] for code in codes], lambda position: self.quoted[codes[position]])

    def compact(self, codes: Ints) -> tuple[tuple[str, ...], Ints]:
        """The texts of the labels in use, in order of first use, and the codes renumbered to match."""
        first = first_rows(codes[:FIRST_LOOK], len(self.plain))
        if (first >= FIRST_LOOK).any():
            first = first_rows(codes, len(self.plain))
        used = np.argsort(first)[: np.count_nonzero(first < len(codes))]
        numbers = np.zeros(len(first), np.int32)
        numbers[used] = np.arange(len(used))
        return tuple(self.texts(used.tolist())), numbers[codes]
