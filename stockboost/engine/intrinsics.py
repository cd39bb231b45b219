"""What kernels need for speed and numba has no function for. Each has a plain twin that says what it does."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic, overload

from stockboost.arrays import Ints

T = TypeVar("T")


def _compiled_as(instruction: Any) -> Callable[[Any], Any]:
    """In kernels, the decorated function is replaced by this intrinsic."""

    def register(plain: Any) -> Any:
        overload(plain, strict=False)(lambda *_: lambda *arguments: instruction(*arguments))
        return plain

    return register


def _address(context: Any, builder: Any, array_type: Any, array: Any, item: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, item.as_pointer()), [index])


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def _add_pair(_: Any, pairs: Any, index: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pair, lane = ir.VectorType(ir.IntType(64), 2), ir.IntType(32)
        cell = _address(context, builder, pairs, arguments[0], pair, arguments[1])
        amounts = builder.insert_element(pair(None), arguments[2], lane(0))
        amounts = builder.insert_element(amounts, arguments[3], lane(1))
        builder.store(builder.add(builder.load(cell, align=8), amounts), cell, align=8)

    return numba.void(pairs, numba.uintp, numba.int64, numba.int64), generate


@intrinsic
def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, flag = (
            _address(context, builder, array, arguments[0], ir.IntType(8), arguments[1]),
            ir.IntType(32),
        )
        kind = ir.FunctionType(ir.VoidType(), [byte.type, flag, flag, flag])
        for_reading, into_second_level, of_data = flag(0), flag(2), flag(1)
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [byte.type], kind),
            [byte, for_reading, into_second_level, of_data],
        )

    return numba.void(array, numba.uintp), generate


@intrinsic
def _borrow(_: Any, arrays: Any) -> Any:
    def without_owner(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, numba.types.Array):
            view = context.make_array(kind)(context, builder, value)
            view.meminfo = view.meminfo.type(None)
            return view._getvalue()
        if isinstance(kind, numba.types.BaseTuple):
            for at, member in enumerate(kind):
                item = without_owner(context, builder, member, builder.extract_value(value, at))
                value = builder.insert_value(value, item, at)
        return value

    return arrays(arrays), lambda context, builder, _, values: without_owner(
        context, builder, arrays, values[0]
    )


@_compiled_as(_borrow)
def borrow(arrays: T) -> T:
    """Views of an array, or of a tuple's arrays, that do not count references, like those of `numba.carray`.

    Counting takes an atomic step for each slice and each call of a helper: a third of a forest's time.
    Borrow only a kernel's arguments, which outlive the call, and never return the views.
    """
    return arrays


@_compiled_as(_count_bits)
def count_bits(word: Any) -> Any:
    return type(word)(int(word).bit_count())


@_compiled_as(_add_pair)
def add_pair(pairs: Ints, index: int, first: int, second: int) -> None:
    """`pairs` is contiguous, of int64."""
    pairs.reshape(-1, 2)[index] += first, second


@_compiled_as(_prefetch)
def prefetch(array: Ints, offset: int) -> None:
    """Start loading the byte at this offset into the cache."""
