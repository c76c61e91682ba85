"""Properties of models. `expect`, `gdl info`, the linter and learners all ask the same objects."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs

from gdl.diagnostics import Note, Span
from gdl.model.base import Model


@attrs.frozen
class Witness:
    """The part of a model that shows it lacks a property."""

    text: str
    span: Span | None = None
    notes: tuple[Note, ...] = ()


@attrs.frozen
class Property:
    """`witness(model)` is None when the model has the property. It takes models of type `of`."""

    name: str
    meaning: str
    of: type[Model]
    witness: Callable[[Any], Witness | None] = attrs.field(repr=False)

    def holds(self, model: Model) -> bool:
        return self.witness(model) is None


BY_NAME: dict[str, Property] = {}
