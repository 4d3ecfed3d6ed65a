"""Arrays, compressed without loss.

The bytes of each place (all first bytes, then all second bytes, and so on) lie together, so that
those which rounding or small numbers leave at zero take no room.
"""

from typing import Any

import numpy as np
import zstandard
from numpy.typing import DTypeLike, NDArray

from dragpush.jit.arrays import Bytes
from dragpush.sparse.table import MAX_TABLE_BYTES

_LEVEL = 1  # these bytes have few repeats, so higher levels only take longer


def pack(array: NDArray[Any]) -> Bytes:
    """The array as compressed bytes."""
    planes = np.ascontiguousarray(array.reshape(-1).view(np.uint8).reshape(-1, array.itemsize).T)
    return np.frombuffer(zstandard.compress(planes.data, _LEVEL), np.uint8)


def unpack(packed: Bytes, dtype: DTypeLike) -> NDArray[Any]:
    """Raises ValueError for anything but a packed array of that type."""
    try:
        if not 0 <= zstandard.frame_content_size(packed.data) <= MAX_TABLE_BYTES:
            raise ValueError("an array claims an impossible size")
        data = np.frombuffer(zstandard.decompress(packed.data), np.uint8)
    except zstandard.ZstdError as error:
        raise ValueError(error) from error
    planes = data.reshape(np.dtype(dtype).itemsize, -1)
    items = np.zeros(planes.shape[::-1], np.uint8)
    for place, plane in enumerate(planes):
        if plane.any():
            items[:, place] = plane
    return items.view(dtype).reshape(-1)
