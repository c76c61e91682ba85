"""Methods that a class declares and a higher layer supplies, such as `result.save` and `Mdp.from_rows`.

The class gives the signature and the docstring, and knows nothing of what is above it. `gdl/__init__.py`,
which stands above every layer and runs before any of them, says which function supplies each method.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

SUPPLIERS: dict[str, str] = {}
"""`Class.method` → `module:function`. The module is imported at the first call."""


def supplied(method: Callable[P, R]) -> Callable[P, R]:
    """Give a method with no body that of its supplier, which gets the same arguments, defaults included."""

    @wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> Any:
        import inspect  # not at the top: the command cannot handle Ctrl-C until `gdl` is imported
        import pkgutil

        given = inspect.signature(method).bind(*args, **kwargs)
        given.apply_defaults()
        return pkgutil.resolve_name(SUPPLIERS[method.__qualname__])(*given.args, **given.kwargs)

    return call
