"""Settings of the whole process, which the libraries read as they load."""

import ctypes
import gc
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # of glibc's mallopt


def tune(command: str) -> None:
    # The matrices here are seven columns wide: BLAS threads only cost start-up time and spin.
    if command != "train":
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")  # they take memory, and save no time
    # A batch makes many short-lived objects and no cycles, so collect them seldom.
    gc.set_threshold(200_000)
    # A worker's own threads fill its share of a machine.
    if command == "consume":
        os.environ.setdefault("POLARS_MAX_THREADS", "1")
    _reuse_memory(block=(2 if command == "consume" else 32) << 20)


def _reuse_memory(block: int) -> None:
    """Keep freed memory for the next batch; numpy's only in blocks up to this size.

    By default both allocators keep a heap for each thread, and give a batch's memory back only
    to fault it in again for the next. That costs `analyze` over a tenth of its time.
    """
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,dirty_decay_ms:5000")  # polars'
    if platform.libc_ver()[0] == "glibc":  # numpy's
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, block)
        mallopt(_TRIM_THRESHOLD, 64 << 20)
