"""Compiled code on disk. A damaged file, or a full disk, costs only a compilation."""

from __future__ import annotations

import hashlib
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from gdl.diagnostics import GdlError
from gdl.files import replacing
from gdl.version import __version__

_VERSIONS = __version__, numba.__version__, llvmlite.__version__, sys.version
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CheckedCache(FunctionCache):  # type: ignore[misc]
    """A file for each signature, in the folder that Numba chooses: a checksum, then the machine code.

    Numba would run whatever a file holds. Its index is not needed, since a function's name holds its fingerprint.
    """

    def __init__(self, function: Any, *, read_only: bool) -> None:
        super().__init__(function)
        self._read_only = read_only

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        file = self._file(signature, context.codegen())
        # The code is sound, but unpickling fails in many ways if a class in its signature has moved.
        with suppress(Exception):
            content = file.read_bytes()
            checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == _checksum(file, code):
                found = self._impl.rebuild(context, pickle.loads(code))
                if found.signature.args == tuple(signature):
                    return found
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # A dynamic global, such as a large array, is compiled as an address in this process.
        if self._read_only or compiled.lifted or compiled.library.has_dynamic_globals:
            return
        file = self._file(signature, compiled.codegen)
        with suppress(OSError, GdlError, pickle.PicklingError):
            code = dumps(self._impl.reduce(compiled))
            self._impl.locator.ensure_cache_path()
            with replacing(file, keep=()) as scratch:
                scratch.write_bytes(_checksum(file, code) + code)

    def _file(self, signature: Any, codegen: Any) -> Path:
        key = repr([_VERSIONS, codegen.magic_tuple(), [_layout(kind) for kind in signature]])
        return Path(self.cache_path, f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc")


def _checksum(file: Path, code: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + code).digest()


def _layout(kind: Any) -> Any:
    """The name of a named tuple's type leaves out its fields."""
    if isinstance(kind, numba.types.BaseTuple):
        return str(kind), getattr(kind, "fields", None), [_layout(each) for each in kind]
    return str(kind)
