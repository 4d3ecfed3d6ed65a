"""Documents as kernels take them."""

from typing import NamedTuple

from dragpush.runtime.arrays import Bytes, Integers


class TextBlock(NamedTuple):
    """Document i is the UTF-8 in data[offsets[i] : offsets[i + 1]], as in Arrow's large_string."""

    data: Bytes
    offsets: Integers
