"""Settings for a process that does nothing but parse. A library must leave them to its caller."""

import ctypes
import gc
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def tune_for_parsing() -> None:
    """Call it once the model is loaded."""
    # The collector would go through all of torch's objects again and again, and words make no cycles.
    gc.freeze()
    gc.set_threshold(100_000)
    if platform.libc_ver()[0] == "glibc":
        # It would return each batch's tensors to the kernel, and fault them in again.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TRIM_THRESHOLD, 1 << 27)
        mallopt(_MMAP_THRESHOLD, 1 << 25)
