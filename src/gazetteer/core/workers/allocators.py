"""Tells a command's allocators what to do with freed memory."""

import os
import sys

#: `M_TRIM_THRESHOLD`, `M_TOP_PAD` and `M_MMAP_THRESHOLD` of mallopt(3), in bytes.
_LIMITS = {-1: 64 << 20, -2: 16 << 20, -3: 32 << 20}


def keep_freed_memory() -> None:
    """Work on columns frees and takes megabytes at every step.

    If glibc gave them back each time, the system would clear them again, page by page.
    """
    if sys.platform != "linux":
        return
    import ctypes

    # Other C libraries may lack it.
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt:
        for parameter, size in _LIMITS.items():
            mallopt(parameter, size)


def release_freed_memory() -> None:
    """For work that is to stay small. Polars' allocator reads this on import."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,dirty_decay_ms:20,muzzy_decay_ms:0")
