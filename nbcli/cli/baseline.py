"""`evaluate --baseline`: scores the same sources with an older model, and pairs the results."""

import os
import re
import shutil
import stat
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.cli.inputs import Inputs
from nbcli.cli.output import complain
from nbcli.errors import InputError, some_of
from nbcli.evaluation.metrics import micro_metrics, paired_metrics
from nbcli.evaluation.outcomes import Outcome, Truth, is_learned, truth_of
from nbcli.model.counting import digest, prepare_channels
from nbcli.model.model import BayesModel
from nbcli.parallel.batches import Work
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.sources.read import Batch, documents_in, no_larger_than

_MANY_LEARNED = 0.05  # short texts repeat, so a few are known by chance


class _Verdict(NamedTuple):
    given: list[int]  # among the baseline's labels
    digest: int


def compared_with_baseline(
    path: str, model: BayesModel, inputs: Inputs, corpus: Corpus, outcome: Outcome, work: Work
) -> dict[str, Any]:
    """Returns how the `model` at `path` does on the corpus, beside the tested one's `outcome`.

    The `inputs` are read again, since a model has its own columns and tokenizer version.
    """
    truth = truth_of(corpus, model)
    check_labels(path, model, truth)
    by_id = bool(inputs.reading.columns.id_column)
    verdicts = _paired(corpus, _verdicts(path, model, inputs, by_id, work), by_id)
    if unread := verdicts.count(None):
        complain(f"{path} could not read {unread:,} of the documents, so they are its errors")
    columns, given = class_numbers(model.labels, truth.labels), np.zeros_like(truth.has)
    for row, verdict in enumerate(verdicts):
        if verdict:
            given[row, columns[verdict.given]] = True
    was_read = np.array([verdict is not None for verdict in verdicts])
    was_right = (given == truth.has).all(axis=1) & was_read
    digests = np.array([verdict.digest for verdict in verdicts if verdict], np.uint64)
    learned = int(is_learned(model, digests).sum())
    warn_if_learned(path, learned, len(corpus))
    measured = truth.measured()
    return {
        "model": path,
        **paired_metrics(outcome.is_right()[measured], was_right[measured]),
        "micro_f1": micro_metrics(truth.has[measured], given[measured])["micro_f1"],
        "already_learned": learned,
    }


def check_labels(path: str, model: BayesModel, truth: Truth) -> None:
    """Names the documents' labels that the model at `path` lacks, and refuses if that is all."""
    present = truth.present()
    lacking = [label for label in present if label not in model.labels]
    if lacking and lacking == present:
        raise InputError(
            f"{path}: has none of the labels {some_of(lacking, 10)}; it has "
            f"{some_of(list(model.labels), 10)}; if they were renamed, relabel a copy of it"
        )
    if lacking:
        complain(
            f"{path} lacks these labels, so their documents are its errors: {some_of(lacking, 10)}"
        )


def warn_if_learned(path: str, learned: int, tested: int) -> None:
    """Says so if the model at `path` has learned much of what it is tested on."""
    if learned >= _MANY_LEARNED * tested:
        complain(
            f"{path} has learned {learned:,} of these {tested:,} documents, or copies of them, so "
            "its figures promise too much; test it on new ones, or cross-validate without -m"
        )


def _paired(
    corpus: Corpus, found: dict[str, deque[_Verdict]], by_id: bool
) -> list[_Verdict | None]:
    """Returns the baseline's verdict on each document of the corpus, or None if it has none."""
    verdicts = []
    for document in corpus:
        waiting = found.get(_key(document, by_id))
        verdicts.append(waiting.popleft() if waiting else None)
    if by_id and (shared := next((d.id for d in corpus if found.get(d.id)), None)):
        raise InputError(
            f"some rows share the id {shared}, so they cannot be paired; leave out --id-column"
        )
    return verdicts


def _verdicts(
    path: str, model: BayesModel, inputs: Inputs, by_id: bool, work: Work
) -> dict[str, deque[_Verdict]]:
    """Reads the sources as the baseline does, and returns its verdicts by `_key`."""
    label_column = inputs.reading.columns.known_label_column
    inputs.follow(model.settings, classes=model.labels)
    batches = inputs.batches(
        need_labels=True,
        for_learning=True,
        known_label_column=label_column,
        found_table=lambda layout: None,
        warn=lambda message: complain(f"for {path}, {message}"),
    )
    scoring = partial(_score, model.replace(counts=model.counts.for_scoring()), by_id)
    found: dict[str, deque[_Verdict]] = defaultdict(deque)
    try:
        for part in work.map(
            scoring,
            no_larger_than(prepare_channels(model.channels), batches),
            "Testing the baseline",
        ):
            for key, verdict in part:
                found[key].append(verdict)
    except InputError as error:
        raise InputError(f"for {path}, {error}") from error
    return found


def _score(model: BayesModel, by_id: bool, batch: Batch) -> list[tuple[str, _Verdict]]:
    documents, verdicts = model.judge(documents_in(batch))
    rows = [n for n, document in enumerate(documents) if not document.error]
    readable = [documents[n] for n in rows]
    digests = digest(model.channels, model.settings.features, readable).tolist()
    given = [np.flatnonzero(own).tolist() for own in verdicts.given[rows]]
    both = map(_Verdict, given, digests)
    return [(_key(d, by_id), verdict) for d, verdict in zip(readable, both, strict=True)]


def _key(document: Document, by_id: bool) -> str:
    """Returns a name that both readings give it. Only a user's --id-column holds for both."""
    row = document.row
    return f"{row.path}:{row.line}" if row and not by_id else document.id


@contextmanager
def rereadable(paths: Sequence[str]) -> Iterator[Callable[[], None]]:
    """Puts a temporary copy in place of each pipe, and gives a function that rewinds them."""
    descriptors = [each for each in map(_descriptor, paths) if each is not None]
    with ExitStack() as stack:
        for descriptor in descriptors:
            try:
                copy = stack.enter_context(NamedTemporaryFile())
                with open(descriptor, "rb", closefd=False) as pipe:
                    shutil.copyfileobj(pipe, copy)
                copy.flush()
            except OSError as error:
                raise InputError(
                    f"a pipe cannot be copied for --baseline ({error.strerror}); "
                    "point TMPDIR at a folder with room"
                ) from error
            os.dup2(copy.fileno(), descriptor)

        def rewind() -> None:
            for descriptor in descriptors:
                os.lseek(descriptor, 0, os.SEEK_SET)

        rewind()
        yield rewind


def _descriptor(path: str) -> int | None:
    """Returns the open descriptor that a path stands for, as those of a shell's <(...) do."""
    if path in ("-", "/dev/stdin"):
        return 0
    if not os.path.exists(path):
        return None
    if found := re.fullmatch(r"(?:/dev|/proc/self)/fd/(\d+)", path):
        return int(found[1])
    if stat.S_ISFIFO(os.stat(path).st_mode):
        raise InputError(
            f"{path}: is a named pipe, which --baseline cannot read twice; give it as - < {path}"
        )
    return None
