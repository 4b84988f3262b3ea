"""Sets up threads, memory and the standard streams, as a program may and a library may not."""

import gc
import os
import sys
from typing import TextIO

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # glibc's mallopt parameters


def prepare_process() -> None:
    """Sets the process up for one command, before numpy is imported."""
    # The matrices are small, and one thread gives the same sums on any number of cores.
    for library in ("OPENBLAS", "MKL", "OMP"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    # Batches make many short-lived objects and no cycles.
    gc.set_threshold(200_000, 20, 20)
    # Charts are drawn the same way whatever the user has set up for their own.
    os.environ.update(MPLBACKEND="svg", MATPLOTLIBRC=os.devnull)
    # A closed standard stream would lend its number to the next file that is opened. Its stand-in
    # faces the wrong way, so that using it still fails.
    for stream, mode in (
        (sys.stdin, os.O_WRONLY),
        (sys.stdout, os.O_RDONLY),
        (sys.stderr, os.O_RDONLY),
    ):
        if stream is None:
            os.open(os.devnull, mode)
    sys.stdout, sys.stderr = _text_output(1, buffering=-1), _text_output(2, buffering=1)


def _text_output(descriptor: int, buffering: int) -> TextIO:
    """Opens a stream that is always buffered, or a write to a full disk could go unnoticed."""
    encoding = None if os.isatty(descriptor) else "utf-8"
    return open(descriptor, "w", buffering, encoding, "backslashreplace", closefd=False)


def discard_output(descriptor: int) -> None:
    """Points a failed stream at the null device, or Python's last flush would fail as well."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def keep_freed_memory() -> None:
    """Has glibc keep the large arrays that a batch frees, as the next one needs them again.

    Handing them back to the kernel in between costs more than the arithmetic on them.
    """
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 256 << 20)


def prepare_to_stay() -> None:
    """Sets the process up to run for months, with a thread for each client."""
    import ctypes

    # Cycles must not pile up as they may in a run that ends.
    gc.set_threshold(2000, 10, 10)
    # What one huge mail took goes back to the kernel, and what every mail needs stays.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, 2 << 20)
        mallopt(_TRIM_THRESHOLD, 8 << 20)
    # A small mail lets go of the interpreter's lock many times, and a large one would keep it.
    sys.setswitchinterval(0.0005)
