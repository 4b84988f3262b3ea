"""Process-wide choices for a program that runs for months, with a thread for each client."""

import ctypes
import gc
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # glibc's mallopt parameters


def prepare_to_stay() -> None:
    # The HTML parser leaves cycles, which must not pile up as they may in a run that ends.
    gc.set_threshold(2000, 10, 10)
    # What one huge mail took goes back to the kernel, and what every mail needs stays.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, 2 << 20)
        mallopt(_TRIM_THRESHOLD, 8 << 20)
    # A small mail lets go of the interpreter's lock many times, and a large one would keep it.
    sys.setswitchinterval(0.0005)
