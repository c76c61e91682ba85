"""Models to and from other tools' files, arrays and environments."""

from typing import TypeVar

from gdl.model.base import Model

M = TypeVar("M", bound=Model)


def warned(model: M) -> M:
    """The model, once its warnings have been issued."""
    for warning in model.warnings:
        warning.warn()
    return model
