"""What Lark calls as it parses: it finds each rule's span, and has `reductions` make the node."""

from collections.abc import Callable
from typing import Any

import attrs
import lark

from gdl.diagnostics import Source, Span
from gdl.syntax import reductions


@attrs.define(eq=False)
class Phrase:
    """What a rule has made, and the text that it covers. That can be more than a node's span, as in `(x)`.

    A token has the same attributes. It is `kept` as an argument of a reduction unless it is a keyword or a sign.
    """

    value: Any
    source: Source
    start: int
    end: int
    kept = True


NOWHERE = Source("", "")


class NodeMaker(lark.Transformer[Any, Phrase]):
    """The rules that only pass values on are here. All others are functions of `reductions`."""

    def __getattr__(self, rule: str) -> Callable[[list[Phrase]], Phrase]:
        reduction = getattr(reductions, rule)
        if rule.isupper():
            raise AttributeError(rule)  # Lark asks about terminals too

        def make(parts: list[Phrase]) -> Phrase:
            source, start, end = parts[0].source, parts[0].start, parts[-1].end
            # An optional part that was left out is None.
            values = [part and part.value for part in parts if part is None or part.kept]
            return Phrase(reduction(Span(source, start, end), *values), source, start, end)

        return make

    def same(self, parts: list[Phrase]) -> Phrase:
        """The one value among signs."""
        phrase = parts[0] if parts[0].kept else next(part for part in parts if part.kept)
        phrase.source, phrase.start, phrase.end = parts[0].source, parts[0].start, parts[-1].end
        return phrase

    def words(self, parts: list[Phrase]) -> Phrase:
        """Keywords or signs as text."""
        return Phrase(" ".join(part.value for part in parts), parts[0].source, parts[0].start, parts[-1].end)

    def nothing(self, _: list[Phrase]) -> Phrase:
        """An empty list. It never begins or ends a node, so it needs no place."""
        return Phrase([], NOWHERE, 0, 0)

    def first(self, parts: list[Phrase]) -> Phrase:
        """A list of the values."""
        return Phrase([part.value for part in parts if part.kept], parts[0].source, parts[0].start, parts[-1].end)

    def more(self, parts: list[Phrase]) -> Phrase:
        """The list that comes first, with the other values added."""
        sequence = parts[0]
        for part in parts[1:]:
            if part.kept:
                sequence.value.append(part.value)
        sequence.end = parts[-1].end
        return sequence
