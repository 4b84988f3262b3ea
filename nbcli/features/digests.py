"""What makes two documents the same: their features and amounts, and nothing else."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np

from nbcli.features import keys
from nbcli.features.family import Family
from nbcli.sources.document import Document


def digests_of(documents: Sequence[Document], families: Mapping[str, Family]) -> np.ndarray:
    """The first 64 bits of a SHA-256 for each document. A row's id counts, if it has one."""
    hashes = [hashlib.sha256(row_key(document).encode(errors="replace")) for document in documents]
    for name in sorted(families):
        by_row = families[name].matrix.to_scipy().tocsr()
        named = keys.marked(name, families[name].matrix.keys).take(by_row.indices)
        entries = np.column_stack([named, by_row.data.astype(np.uint64)]).astype("<u8", copy=False)
        data, bounds = memoryview(entries.tobytes()), (by_row.indptr.astype(np.int64) * 16).tolist()
        for digest, start, end in zip(hashes, bounds, bounds[1:], strict=False):
            digest.update(data[start:end])
    return np.frombuffer(b"".join(digest.digest()[:8] for digest in hashes), "<u8")


def row_key(document: Document) -> str:
    return document.id if document.row and document.row.id_column else ""
