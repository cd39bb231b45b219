"""Low-level operations that numba lacks: a vector addition, a prefetch, and a view with no reference count.

Each is a plain Python function, which runs when compiling is disabled, and an `@overload` that kernels use.
"""

from typing import Any, TypeVar

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic, overload

from stockboost.arrays import Ints

T = TypeVar("T")


def add_pair(pairs: Ints, index: int, first: int, second: int) -> None:
    """Add to the `index`-th pair of a contiguous int64 array, with one SIMD addition.

    With two plain additions, boosting on 200,000 × 28 takes 20% longer.
    """
    pairs.reshape(-1, 2)[index] += first, second


@overload(add_pair, strict=False)
def _compiled_add_pair(pairs: Any, index: Any, first: Any, second: Any) -> Any:
    return lambda pairs, index, first, second: _add_at(
        pairs.ctypes.data + numba.uintp(16) * index, first, second
    )


@intrinsic
def _add_at(_: Any, address: Any, first: Any, second: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pair, lane = ir.VectorType(ir.IntType(64), 2), ir.IntType(32)
        cell = builder.inttoptr(arguments[0], pair.as_pointer())
        amounts = builder.insert_element(pair(None), arguments[1], lane(0))
        amounts = builder.insert_element(amounts, arguments[2], lane(1))
        builder.store(builder.add(builder.load(cell, align=8), amounts), cell, align=8)

    return numba.void(numba.uintp, numba.int64, numba.int64), generate


def prefetch(array: Ints, offset: int) -> None:
    """Start loading the byte at this offset into the cache.

    Without it, boosting on 2,000,000 × 28 takes 50% longer.
    """


@overload(prefetch, strict=False)
def _compiled_prefetch(array: Any, offset: Any) -> Any:
    return lambda array, offset: _prefetch_at(_as_pointer(array.ctypes.data + offset))


@intrinsic
def _prefetch_at(_: Any, pointer: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        byte, flag = arguments[0], ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte.type], kind)
        for_reading, into_second_level, of_data = flag(0), flag(2), flag(1)
        builder.call(function, [byte, for_reading, into_second_level, of_data])

    return numba.void(numba.types.voidptr), generate


def borrow(array: T) -> T:
    """A view of a contiguous array without reference counting. The array must outlive it.

    Counting takes an atomic operation for each slice and each call of a helper: a forest on 2,000 × 25
    takes 38% longer with it.
    """
    return array


@overload(borrow, strict=False)
def _compiled_borrow(array: Any) -> Any:
    if array.layout != "C":
        return lambda array: array
    return lambda array: numba.carray(_as_pointer(array.ctypes.data), array.shape, array.dtype)


@intrinsic
def _as_pointer(_: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())

    return numba.types.voidptr(numba.uintp), generate
