"""Smaller batches, for work that is so slow that a whole one would hold up progress and workers."""

from collections.abc import Iterator

from nbcli.sources.document import BATCH_CHARACTERS, in_batches
from nbcli.sources.opened import ready
from nbcli.sources.read import Batch, documents_in


def no_larger_than(characters: int, batches: Iterator[Batch | None]) -> Iterator[Batch | None]:
    """A batch that has to be cut is read here, and not by a worker."""
    for batch in batches:
        if batch is None or characters >= BATCH_CHARACTERS:
            yield batch
        else:
            yield from ([ready(some)] for some in in_batches(documents_in(batch), characters))
