"""Many arrays behind one pointer.

Numba checks and unpacks every array of every argument on each call, which for one short text
takes longer than the work. A bundle is unpacked once.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import types
from numba.experimental import structref

from dragpush.jit.internals import unchecked
from dragpush.jit.kernel import allocating_kernel


@structref.register
class _BundleType(types.StructRef):  # type: ignore[misc]
    pass


class Bundle(structref.StructRefProxy):  # type: ignore[misc]
    """A tuple that passes to a kernel as one pointer. The kernel reads it as `content`."""

    content: Any


structref.define_proxy(Bundle, _BundleType, ["content"])


@allocating_kernel
def _bundle(content: Any) -> Bundle:
    return Bundle(content)


def bound(function: Any, content: tuple[Any, ...], *others: Any) -> Callable[..., Any]:
    """The kernel `function`, with a `Bundle` of `content` fixed as its first argument.

    Calls skip the check of types, so the other arguments must have those of `others`.
    """
    bundle = _bundle(content)
    return partial(unchecked(function, bundle, *others), bundle)
