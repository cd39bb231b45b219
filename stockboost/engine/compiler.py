"""How every kernel is compiled: on first use, cached on disk, and free of the interpreter's lock."""

import functools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import typeof_impl

from stockboost.engine import cache
from stockboost.errors import notices

Function = TypeVar("Function", bound=Callable[..., Any])

#: Casts for kernels. An unsigned index spares numba's check for a negative one, which slows an inner loop.
unsigned: Callable[[Any], int] = cast(Any, np.uintp)
signed: Callable[[Any], int] = cast(Any, np.int64)


_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_opening_cache = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. Other kernels may call it too."""
    return function if numba.config.DISABLE_JIT else cast(Function, _Kernel(function))


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


class _Kernel:
    """A compiled function, for which trouble with the disk cache costs only a compile."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.uncached = numba.njit(**_OPTIONS)(function)
        self._dispatcher: Any = None
        self._folder: Path | None = None
        self._signatures_sealed = 0

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        dispatcher = self._dispatcher or self._open_cache()
        try:
            return dispatcher(*arguments, **keywords)
        except OSError:  # no kernel touches a file, so this is the cache: a full disk, say
            self._dispatcher, self._folder = self.uncached, None
            return self.uncached(*arguments, **keywords)
        finally:
            if (folder := self._folder) and len(dispatcher.overloads) > self._signatures_sealed:
                self._signatures_sealed = len(dispatcher.overloads)
                if dispatcher.stats.cache_misses:
                    cache.seal(folder)

    def _open_cache(self) -> Any:
        with _opening_cache:
            if self._dispatcher is None:
                self._folder = cache.folder_for(self.uncached.py_func)
                self._dispatcher = self._cached_in(self._folder) if self._folder else self.uncached
                _announcer.cached = self._folder is not None
        return self._dispatcher

    def _cached_in(self, folder: Path) -> Any:
        """numba reads its setting when a function is decorated, so other libraries keep their own folder."""
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            return numba.njit(cache=True, **_OPTIONS)(self.uncached.py_func)
        finally:
            numba.config.CACHE_DIR = usual


@typeof_impl.register(_Kernel)
def _type_of_kernel(called: _Kernel, _context: Any) -> Any:
    """Inside another kernel it is compiled into the caller, and cached with it."""
    return numba.typeof(called.uncached)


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
