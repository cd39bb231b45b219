"""How every kernel is compiled: on first use, cached on disk, and free of the interpreter's lock."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from stockboost.errors import notices

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. Keep its helpers in its file: the cache watches no other."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # neither the install nor the user's cache folder can be written to
        _announcer.cached = False
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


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
