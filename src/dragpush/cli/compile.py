"""dragpush compile"""

import os

from dragpush.cli.terminal import one_line, progress_bars, show
from dragpush.errors import DragpushError, silenced


def compile(*, portable: bool = False) -> None:
    """Compile every kernel now, so that no later run waits for that.

    They go to DRAGPUSH_CACHE_DIR, or else to your cache folder, which may be read-only afterwards.
    For example:
      dragpush compile
      dragpush compile --portable

    Args:
        portable: Compile for any processor of this architecture, not for this one alone.
    """
    if portable:  # Numba reads these when it is imported
        os.environ.update(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    from dragpush.jit.cache import cache_folders, unkept
    from dragpush.jit.internals import KernelCache
    from dragpush.warmup import warm_up

    readable, folder = cache_folders()
    if readable != [folder]:
        place = readable[0].parent if readable else "a cache folder"
        raise DragpushError(
            f"Cannot write to {place}. Set DRAGPUSH_CACHE_DIR to a writable folder."
        )
    KernelCache.takes_portable = False
    with progress_bars(), silenced():
        warm_up()
    if unkept:
        raise unkept[0]
    processors = "any processor of this architecture" if portable else "this processor"
    show(one_line(f"The kernels for {processors} are in {folder}."))
