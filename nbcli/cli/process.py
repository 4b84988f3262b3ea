"""Process-wide choices, which a program may make and a library may not."""

import gc
import io
import os
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's mallopt parameters


def prepare_process() -> None:
    # The matrices are small, and one thread gives the same sums on any number of cores.
    for library in ("OPENBLAS", "MKL", "OMP"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    # Batches make many short-lived objects and no cycles.
    gc.set_threshold(200_000, 20, 20)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )


def keep_freed_memory() -> None:
    """Each batch frees large arrays that the next one needs again. Handing them back to the
    kernel in between costs more than the arithmetic on them."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 256 << 20)
