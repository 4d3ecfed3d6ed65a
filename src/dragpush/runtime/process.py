"""Savings that only the `dragpush` command may make, since they affect a whole process."""

import gc
import sys
from importlib import import_module

_is_ours = False


def claim() -> None:
    global _is_ours
    _is_ours = True
    # Imports and rows make many objects and no garbage, and each collection goes over them all.
    gc.set_threshold(200_000, 50, 100)


def load_numba_without_blas() -> None:
    """Numba imports half of SciPy just to see whether BLAS is there, and no kernel uses it."""
    name = "scipy.linalg.cython_blas"
    if _is_ours and name not in sys.modules:
        sys.modules[name] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[name]
