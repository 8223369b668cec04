"""Tells a command's allocators what to do with freed memory, before it imports Polars.

Work on columns frees and takes megabytes at every step. Giving them back each time makes the system
clear them again, page by page, which costs a crawl a fifth of its time.
"""

import os
import sys

#: Polars' allocator reads this on import, in workers too. A user's own value stays.
_POLARS = "_RJEM_MALLOC_CONF"
#: `M_TRIM_THRESHOLD`, `M_TOP_PAD` and `M_MMAP_THRESHOLD` of mallopt(3), in bytes.
_LIMITS = {-1: 64 << 20, -2: 16 << 20, -3: 32 << 20}


def keep_freed_memory() -> None:
    """For a few seconds, or up to some tens of megabytes."""
    if sys.platform != "linux":
        return
    import ctypes

    os.environ.setdefault(_POLARS, "dirty_decay_ms:5000,thp:always")
    # Only glibc has it.
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt:
        for parameter, size in _LIMITS.items():
            mallopt(parameter, size)


def release_freed_memory() -> None:
    """At once, for work that is to stay small."""
    os.environ.setdefault(_POLARS, "narenas:1,dirty_decay_ms:20,muzzy_decay_ms:0")
