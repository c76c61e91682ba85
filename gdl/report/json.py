"""JSON. Infinities and fractions are strings, and a missing number is null."""

import json
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np

from gdl.model.base import Model
from gdl.model.views import View

LARGE_VIEW = 20_000


def plain(value: Any) -> Any:
    """`value` as dicts, lists, strings, finite numbers, booleans and None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, View):
        return {name: plain(entry) for name, entry in zip(value, value.entries(), strict=True)}
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return str(value) if isinstance(value, Fraction) else repr(value)


def write_json(value: Any, file: BinaryIO) -> None:
    """Write `plain(value)` in UTF-8, with a line for each entry of a mapping of mappings or lists."""
    _write(value, file, "\n", {})
    file.write(b"\n")


def _write(value: Any, file: BinaryIO, newline: str, names: dict[Model, Any]) -> None:
    """`names` keeps each large model's, from one view to the next."""
    if isinstance(value, View) and len(value) >= LARGE_VIEW and value.array.dtype.kind in "biuf":
        from gdl.report.columns import quoted, write_view

        if value.model not in names:
            names[value.model] = quoted(list(value.model.points))
        write_view(value, names[value.model], file, newline)
        return
    if isinstance(value, View) and len(value):
        lines = (f"{newline}  {_text(name)}: {_text(entry)}" for name, entry in plain(value).items())
        file.write(f"{{{','.join(lines)}{newline}}}".encode())
        return
    keyed = isinstance(value, Mapping)
    items = value.items() if keyed else enumerate(value) if isinstance(value, list | tuple) else ()
    if not any(isinstance(each, Mapping | list | tuple) for _, each in items):
        file.write(_text(plain(value)).encode())
        return
    before, close = "{}" if keyed else "[]"
    for key, each in value.items() if keyed else enumerate(value):
        file.write(f"{before}{newline}  {_text(str(key)) + ': ' if keyed else ''}".encode())
        _write(each, file, newline + "  ", names)
        before = ","
    file.write(f"{newline}{close}".encode())


_text = json.JSONEncoder(ensure_ascii=False).encode
