"""Extracts a corpus's features once, to serve the counts and every fold."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nbcli.bayes.counts import Counts, class_numbers, total_of
from nbcli.features.sparse_matrix import places_of
from nbcli.model.channels import Assignment, Channel
from nbcli.model.counting import Block, extract, gathered, prepare_channels
from nbcli.model.variants import channels_of
from nbcli.parallel.batches import Work
from nbcli.settings import Features, Settings
from nbcli.sources.corpus import Corpus, Spool
from nbcli.sources.document import Document
from nbcli.training.folds import with_equal_rows_apart


class CorpusFeatures(NamedTuple):
    """A corpus's counts, and a way to get the features of any of its documents."""

    counts: Counts
    classes: np.ndarray  # (documents,): indices into the labels of the counts
    digests: np.ndarray  # (documents,): equal only for copies of one document
    lengths: np.ndarray  # (documents,), in characters
    take: Callable[[np.ndarray], Block]  # the features of some of the documents
    is_picked: np.ndarray | None = None  # (documents,): chosen for labelling as a hard case


def extract_corpus(corpus: Corpus, settings: Settings, work: Work) -> CorpusFeatures:
    """Counts the corpus, and spools its features for later."""
    channels = channels_of(settings)
    corpus = corpus.in_batches_of(prepare_channels(channels))
    blocks: Spool[Block] = Spool()
    batch_digests = []

    def parts() -> Iterator[Counts]:
        counting = partial(_count, channels, settings.features, corpus.labels)
        for counts, block, own in work.map(
            counting, corpus.batches(), "Counting", corpus.batch_count
        ):
            blocks.append(block)
            batch_digests.append(own)
            yield counts

    def take(rows: np.ndarray) -> Block:
        ends = np.cumsum([len(own) for own in batch_digests])
        places = np.split(places_of(rows, len(corpus)), ends[:-1])
        return gathered(((blocks[n], own) for n, own in enumerate(places)), len(rows))

    counts = total_of(parts())
    digests = np.concatenate([np.zeros(0, np.uint64), *batch_digests])
    digests = with_equal_rows_apart(digests, corpus.classes, settings)
    return CorpusFeatures(counts, corpus.classes, digests, corpus.lengths, take, corpus.is_picked)


def _count(
    channels: Sequence[Channel], features: Features, labels: tuple[str, ...], batch: list[Document]
) -> tuple[Counts, Block, np.ndarray]:
    found = extract(channels, features, batch)
    classes = class_numbers((document.label or "" for document in batch), labels)
    return found.counted(channels, Assignment.once(labels, classes)), found.block, found.digests
