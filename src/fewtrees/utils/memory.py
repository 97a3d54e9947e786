"""Settings for a process that works for fewtrees. A library must leave them to its caller."""

import ctypes
import gc
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def keep_memory() -> None:
    """Give memory back less eagerly. Called before torch is imported, it also shortens that."""
    # The collector would go through all of torch's objects again and again, and words make no cycles.
    gc.set_threshold(100_000)
    if platform.libc_ver()[0] == "glibc":
        # It would return each batch's tensors to the kernel, and fault them in again.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TRIM_THRESHOLD, 1 << 27)
        mallopt(_MMAP_THRESHOLD, 1 << 25)
