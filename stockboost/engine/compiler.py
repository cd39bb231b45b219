"""How every kernel is compiled: on first use, cached on disk, and free of the interpreter's lock."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from stockboost.engine.cache import KernelCache
from stockboost.errors import notices

Function = TypeVar("Function", bound=Callable[..., Any])

#: Casts for kernels. An unsigned index spares numba's check for a negative one, which slows an inner loop.
unsigned: Callable[[Any], int] = cast(Any, np.uintp)
signed: Callable[[Any], int] = cast(Any, np.int64)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return _cached(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that creates no array, and so can skip counting references: an atomic step for every slice."""
    return _cached(function, _nrt=False)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it. Like a lean kernel, it creates no array."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def _cached(function: Function, **options: bool) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    try:
        compiled._cache = KernelCache(function)
    except RuntimeError:  # neither the install nor the user's cache folder can be written to
        _announcer.cached = False
    return cast(Function, compiled)


class _Announcer(event.Listener):
    """Explains the pause, once a process, when a kernel of ours is not in the cache."""

    cached = True
    announced = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.announced and compiling.data["dispatcher"].py_func.__module__.startswith("stockboost."):
            self.announced = True
            notices.info(
                "Compiling for this machine, which takes some seconds the first time only."
                if self.cached
                else "Compiling for this machine. Set NUMBA_CACHE_DIR to a writable folder to do it once."
            )

    def on_end(self, compiling: event.Event) -> None:
        pass


_announcer = _Announcer()
event.register("numba:compile", _announcer)
