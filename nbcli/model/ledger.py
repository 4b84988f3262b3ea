"""Which documents a model holds: each is known by its digest, or else by its identity."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts


class Entry(NamedTuple):
    """One distinct document of those that were asked about."""

    indices: list[int]  # where its copies are among them
    held: dict[int, int]  # the ledger's copies, by class
    # It was learned with other features than it has today, so it cannot be taken away.
    reads_differently: bool


def entries(counts: Counts, digests: np.ndarray, identities: list[int]) -> Iterator[Entry]:
    groups = defaultdict(list)
    for index, digest in enumerate(digests.tolist()):
        groups[digest].append(index)
    wanted, learned_as = set(identities), defaultdict(set)
    for identity, digest in counts.identities:
        if identity in wanted:
            learned_as[identity].add(digest)
    held = _copies(counts, list({*groups}.union(*learned_as.values())))
    for digest, indices in groups.items():
        if digest in held:
            yield Entry(indices, held[digest], False)
            continue
        former = sorted({old for n in indices for old in learned_as.get(identities[n], ())})
        copies = {number: n for old in former for number, n in held.get(old, {}).items()}
        yield Entry(indices, copies, bool(copies))


def with_identities(counts: Counts, digests: np.ndarray, identities: list[int]) -> Counts:
    """A document that was learned without its identity, as in format 1, gains it."""
    held = np.isin(digests, counts.ledger.keys).tolist()
    found = zip(identities, digests.tolist(), held, strict=True)
    new = {(identity, digest) for identity, digest, known in found if identity and known}
    return (
        counts if new <= counts.identities else counts._replace(identities=counts.identities | new)
    )


def _copies(counts: Counts, digests: list[int]) -> dict[int, dict[int, int]]:
    cells = counts.ledger.lookup(np.array(digests, np.uint64))
    held: dict[int, dict[int, int]] = {}
    for place, number, copies in zip(cells.features, cells.classes, cells.documents, strict=True):
        held.setdefault(digests[place], {})[int(number)] = int(copies)
    return held
