"""Names for the array types that kernels take. Each is C-contiguous."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Ids = NDArray[np.uint32]  # unsigned, so that Numba adds no check for negative indices
Keys = NDArray[np.uint64]
Integers = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

NO_ID = 0xFFFF_FFFF

# Casts for kernels, typed as the plain numbers that they are there.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)
single = cast(Callable[[Any], float], np.float32)
double = cast(Callable[[Any], float], np.float64)
