"""The ledger says which documents a model holds, each by its digest or else by its identity."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.features import keys
from nbcli.features.feature_matrix import FeatureMatrix
from nbcli.sources.document import Document


def digests_of(documents: Sequence[Document], features: Mapping[str, FeatureMatrix]) -> np.ndarray:
    """Returns 64 bits of a SHA-256 of each document's features, and of its id if it is a row."""
    hashes = [hashlib.sha256(row_key(document).encode(errors="replace")) for document in documents]
    for name in sorted(features):
        by_row = features[name].matrix.to_scipy().tocsr()
        named = keys.marked(name, features[name].matrix.keys).take(by_row.indices)
        entries = np.column_stack([named, by_row.data.astype(np.uint64)]).astype("<u8", copy=False)
        data, bounds = memoryview(entries.tobytes()), (by_row.indptr.astype(np.int64) * 16).tolist()
        for digest, start, end in zip(hashes, bounds, bounds[1:], strict=False):
            digest.update(data[start:end])
    return np.frombuffer(b"".join(digest.digest()[:8] for digest in hashes), "<u8")


def row_key(document: Document) -> str:
    """Returns the id that a row has from an id column, or else ""."""
    return document.id if document.row and document.row.id_column else ""


class Entry(NamedTuple):
    """One distinct document of those that were asked about."""

    indices: list[int]  # where its copies are among them
    held: dict[int, int]  # the ledger's copies, by class
    # It was learned with other features than it has today, so it cannot be taken away.
    reads_differently: bool


def entries(counts: Counts, digests: np.ndarray, identities: list[int]) -> Iterator[Entry]:
    """Looks documents up in the ledger, and yields an entry for each distinct one."""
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


def held_under_one_class(
    counts: Counts, digests: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the indices, classes and copies of the documents that exactly one class holds."""
    cells = counts.ledger.lookup(digests)
    alone = np.bincount(cells.features, minlength=cells.size)[cells.features] == 1
    return cells.features[alone], cells.classes[alone], cells.documents[alone].astype(np.int64)


def with_identities(counts: Counts, digests: np.ndarray, identities: list[int]) -> Counts:
    """Adds the identities of documents that were learned without them, as in format 1."""
    held = np.isin(digests, counts.ledger.keys).tolist()
    found = zip(identities, digests.tolist(), held, strict=True)
    new = {(identity, digest) for identity, digest, known in found if identity and known}
    if new <= counts.identities:
        return counts
    return counts._replace(identities=counts.identities | new)


def _copies(counts: Counts, digests: list[int]) -> dict[int, dict[int, int]]:
    cells = counts.ledger.lookup(np.array(digests, np.uint64))
    held: dict[int, dict[int, int]] = {}
    for place, number, copies in zip(cells.features, cells.classes, cells.documents, strict=True):
        held.setdefault(digests[place], {})[int(number)] = int(copies)
    return held
