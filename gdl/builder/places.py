"""Where nodes and states were written."""

from collections.abc import Sequence

import attrs

from gdl.diagnostics import Span
from gdl.model.arrays import Ints


@attrs.frozen(eq=False)
class SpanTable:
    spans: Sequence[Span | None]
    which: Ints

    def __call__(self, position: int) -> Span | None:
        return self.spans[int(self.which[position])]
