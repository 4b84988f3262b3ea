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
from nbcli.evaluation.metrics import paired_metrics
from nbcli.evaluation.outcomes import Outcome, is_learned, learned_warning
from nbcli.model.counting import digest, prepare_channels
from nbcli.model.model import BayesModel
from nbcli.parallel.batches import Work
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.sources.read import Batch, documents_in, no_larger_than


class _Verdict(NamedTuple):
    chosen: int  # among the baseline's classes
    digest: int


def compared_with_baseline(
    path: str, model: BayesModel, inputs: Inputs, corpus: Corpus, outcome: Outcome, work: Work
) -> dict[str, Any]:
    """Returns how the `model` at `path` does on the corpus, beside the tested one's `outcome`.

    The `inputs` are read again, since a model has its own columns and tokenizer version.
    """
    truth = class_numbers(corpus.labels, model.labels)
    lacking = [label for label, number in zip(corpus.labels, truth, strict=True) if number < 0]
    if len(lacking) == len(corpus.labels):
        raise InputError(
            f"{path}: has none of the labels {some_of(lacking, 10)}; if the classes were renamed, "
            "relabel a copy of it"
        )
    if lacking:
        complain(
            f"{path} lacks these classes, so their documents are its errors: {some_of(lacking, 10)}"
        )
    found = _verdicts(path, model, inputs, work)
    by_id = bool(inputs.reading.id_column)
    verdicts = [own.popleft() if (own := found.get(_key(d, by_id))) else None for d in corpus]
    if by_id and (shared := next((d.id for d in corpus if found.get(d.id)), None)):
        raise InputError(
            f"some rows share the id {shared}, so they cannot be paired; leave out --id-column"
        )
    if unread := verdicts.count(None):
        complain(f"{path} could not read {unread:,} of the documents, so they are its errors")
    chosen = np.array([each.chosen if each else len(model.labels) for each in verdicts])
    learned = is_learned(model, np.array([each.digest for each in verdicts if each], np.uint64))
    warn_if_learned(path, int(learned.sum()), len(corpus))
    paired = paired_metrics(outcome.chosen == outcome.truth, chosen == truth[corpus.classes])
    return {"model": path, **paired, "already_learned": int(learned.sum())}


def warn_if_learned(path: str, learned: int, tested: int) -> None:
    """Says so if the model at `path` has learned documents that it is tested on."""
    if warning := learned_warning(learned, tested):
        complain(f"{path} {warning}")


def _verdicts(
    path: str, model: BayesModel, inputs: Inputs, work: Work
) -> dict[str, deque[_Verdict]]:
    first = inputs.reading
    inputs.follow(model.settings, classes=model.labels)
    batches = inputs.batches(
        need_labels=True,
        for_learning=True,
        known_label_column=first.known_label_column,
        found_table=lambda layout: None,
        warn=lambda message: complain(f"for {path}, {message}"),
    )
    scoring = partial(
        _score, model.replace(counts=model.counts.for_scoring()), bool(first.id_column)
    )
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
    both = map(_Verdict, verdicts.chosen[rows].tolist(), digests)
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
