"""Settings for a process that works for fewtrees. A library must leave them to its caller."""

import ctypes
import gc
import platform

# The numbers by which glibc's `mallopt` knows these two settings.
_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3


def keep_memory() -> None:
    """Make the process give memory back less eagerly. Calling this before torch is imported also speeds that import."""
    # The collector would go through all of torch's objects again and again, and words make no cycles.
    gc.set_threshold(100_000)
    if platform.libc_ver()[0] == "glibc":
        # glibc would return each batch's tensors to the kernel, and fault them in again.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TRIM_THRESHOLD, 1 << 27)
        mallopt(_MMAP_THRESHOLD, 1 << 25)
