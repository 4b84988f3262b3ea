"""The program's exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    FAILED = 1  # or some input was unreadable
    USAGE = 2
    TRY_LATER = 75  # sendmail's EX_TEMPFAIL
    HUNG_UP = 129
    INTERRUPTED = 130
    TERMINATED = 143


class VerdictExit(IntEnum):
    """The codes of `predict --exit-verdict`, which are those of bogofilter."""

    SPAM = 0
    HAM = 1
    UNSURE = 2
    ERROR = 3
