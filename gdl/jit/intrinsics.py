"""Three operations that Numba does not compile well from plain Python, written in LLVM's own terms."""

from functools import cache
from typing import Any

import numpy as np

from gdl.jit.kernels import Intrinsic


@cache
def _unchecked_window() -> Any:
    from numba import types
    from numba.core.imputils import impl_ret_borrowed
    from numba.extending import intrinsic

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (array, start, count), kind = arguments, signature.return_type
        view = context.make_array(kind)(context, builder, array)
        view.data = builder.gep(view.data, [start])
        view.nitems = count
        view.shape = builder.insert_value(view.shape, count, 0)
        return impl_ret_borrowed(context, builder, kind, view._getvalue())

    def typed(context: Any, array: Any, start: Any, count: Any) -> Any:
        return array(array, types.intp, types.intp), generate

    return intrinsic(typed)


def _window(array: Any, start: int, count: int) -> Any:
    """`count` items of a contiguous vector. A compiled slice clamps its ends, which costs as much as a whole step."""
    return array[start : start + count]


@cache
def _unpredictable_select() -> Any:
    from numba.extending import intrinsic

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        picked = builder.select(*arguments)
        picked.set_metadata("unpredictable", builder.module.add_metadata([]))
        return picked

    def typed(context: Any, condition: Any, yes: Any, no: Any) -> Any:
        kind = context.unify_types(yes, no)
        return kind(condition, kind, kind), generate

    return intrinsic(typed)


def _select(condition: Any, yes: Any, no: Any) -> Any:
    """One of two numbers, with no branch. It is quicker than `if` where the condition is random."""
    return yes if condition else no


@cache
def _wide_product() -> Any:
    from llvmlite.ir import IntType
    from numba import types
    from numba.extending import intrinsic

    def generate(context: Any, builder: Any, signature: Any, factors: Any) -> Any:
        wide = IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in factors))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), IntType(64))

    def typed(context: Any, first: Any, second: Any) -> Any:
        return types.uint64(types.uint64, types.uint64), generate

    return intrinsic(typed)


def _folded_product(first: np.uint64, second: np.uint64) -> np.uint64:
    """The two halves of a 128-bit product, joined by exclusive or."""
    high, low = divmod(int(first) * int(second), 1 << 64)
    return np.uint64(high ^ low)


window = Intrinsic(_window, _unchecked_window)
select = Intrinsic(_select, _unpredictable_select)
"""`select(condition, a, b)` is `a` or `b`, with no branch. It is quicker than `if` where the condition is random."""
folded_product = Intrinsic(_folded_product, _wide_product)
