"""Settings of the whole process, which the libraries read as they load."""

import gc
import os


def tune(command: str) -> None:
    # The matrices here are seven columns wide: BLAS threads only cost start-up time and spin.
    if command != "train":
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A worker's own threads fill its share of a machine.
    if command == "consume":
        os.environ.setdefault("POLARS_MAX_THREADS", "1")
    # A batch makes many short-lived objects and no cycles, so collect them seldom.
    gc.set_threshold(200_000)
    # By default, polars' allocator keeps a heap for each thread.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1")
