"""numba's disk cache for kernels, mended in three places.

These are hooks that numba does not publish. Each is written so that, should numba rename it, numba's own
behaviour returns: slower, but right.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_LAST_EDIT = max(source.stat().st_mtime_ns for source in Path(__file__).parent.glob("*.py"))


class KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Skip numba's `refresh`: 0.2 s of imports that only compiling needs, and that compiling repeats."""
        target_context.refresh = lambda: rtsys.initialize(target_context)
        try:
            return super().load_overload(sig, target_context)
        finally:
            del target_context.refresh

    def save_overload(self, sig: Any, data: Any) -> None:
        """A full disk costs the next run a compile, not this run its result."""
        with suppress(OSError):
            super().save_overload(sig, data)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba watches only the kernel's own file, and would miss an edit to a helper in another."""
        return super()._index_key(sig, codegen), _LAST_EDIT
