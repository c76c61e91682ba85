"""Moved to `gdl.io.results.json`."""

from gdl.io.results.json import plain, write_json

__all__ = ["plain", "write_json"]
