"""Kernels in modules that must load without numba, because they predict as well as fit."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled_on_first_call(function: Function) -> Function:
    """`compiler.kernel`, but numba is not even imported until the function is called."""

    @cache
    def compiled() -> Function:
        from stockboost.engine.compiler import kernel

        return kernel(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled()(*arguments)

    return cast(Function, call)
