"""Settings of the whole process, which the libraries read as they load."""

import ctypes
import gc
import os
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from malloc.h


def tune(command: str) -> None:
    # The matrices here are seven columns wide: BLAS threads only cost start-up time and spin.
    if command != "train":
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A worker's own threads fill its share of a machine.
    if command == "consume":
        os.environ.setdefault("POLARS_MAX_THREADS", "1")
    # A batch makes many short-lived objects and no cycles, so collect them seldom.
    gc.set_threshold(200_000)
    _share_freed_memory()


def _share_freed_memory() -> None:
    """By default each thread keeps a heap of its own, and a large array is mapped anew."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1")  # polars' allocator
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_ARENA_MAX, 1)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
