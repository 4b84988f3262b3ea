"""Trains on a few labels, with unlabelled documents and the classes' names to help."""

from collections.abc import Mapping
from itertools import chain

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.model.model import BayesModel
from nbcli.model.probabilities import log_loss
from nbcli.parallel.batches import LOCAL, Work
from nbcli.sources.corpus import Corpus
from nbcli.training import self_training
from nbcli.training.extraction import extract_corpus
from nbcli.training.fit import Trained, summarised, untuned
from nbcli.training.held_out_scoring import Sample, draw_sample
from nbcli.training.picked_labels import allowing_for_picks, answers_of
from nbcli.training.requested_settings import Request
from nbcli.training.self_training import SelfTraining
from nbcli.training.tuning import Tuned, tune


def train(
    corpus: Corpus,
    unlabelled: Corpus,
    descriptions: Mapping[str, str],
    request: Request,
    work: Work = LOCAL,
) -> Trained:
    """Trains on labelled documents, unlabelled ones, and the classes' descriptions by name."""
    request.require_guesses_possible()
    known = Corpus(chain(corpus, self_training.name_documents(descriptions)))
    typical = max(corpus, unlabelled, key=len)
    settings, notes = request.settle(known, typical) if typical else request.settle_on_names(known)
    extracted = extract_corpus(corpus, settings, work)
    extracted = extracted._replace(
        counts=extracted.counts.with_labels(known.labels),
        classes=class_numbers(corpus.labels, known.labels)[corpus.classes],
    )
    start = untuned(extracted, settings)
    guessing = self_training.prepare(start, corpus, unlabelled, descriptions, work)
    size = guessing.unlabelled.height
    if (used := self_training.sample_size(unlabelled, len(start.labels))) < len(unlabelled):
        notes.append(f"used a sample of {used:,} of the {len(unlabelled):,} unlabelled documents")

    if len(corpus.labels) < 2:
        notes.append("its accuracy is not known, as that takes labelled documents of two classes")
        model = guessing.guessed(start)
        if size:
            model = guessing.toward_shares_of(model).guessed(start)
        return Trained(model, warnings=notes, unlabelled=size)

    sample = draw_sample(extracted, start)
    tuned = _tuned(start, guessing, sample, work) if descriptions else tune(start, sample, work)
    if size:
        with_guesses = _tuned(start, guessing.toward_shares_of(tuned.model), sample, work)
        if _helped(with_guesses, tuned, sample):
            tuned = with_guesses
    has_guessed = tuned.model.guess_parts is not None
    if unlabelled and not has_guessed:
        notes.append("the unlabelled documents did not help, so the model does without them")
    is_needed = size and sample.is_picked.any()
    others = guessing.probabilities(tuned.model) if is_needed else None
    tuned = allowing_for_picks(tuned, sample, others)
    return summarised(tuned, sample, corpus, notes)._replace(unlabelled=size * has_guessed)


def _tuned(start: BayesModel, guessing: SelfTraining, sample: Sample, work: Work) -> Tuned:
    """Makes the guesses, and tunes the model on folds that each make their own."""
    in_folds = guessing._replace(keeps_parts=False)
    return tune(guessing.guessed(start), sample._replace(self_training=in_folds.guessed), work)


def _helped(with_guesses: Tuned, without: Tuned, sample: Sample) -> bool:
    """Compares the held-out errors or, if those are about equal, the log loss."""
    if not without.model.head.offsets:  # too few labels to calibrate, or to show any harm
        return True
    guessed, plain = (answers_of(each, sample).probabilities for each in (with_guesses, without))
    is_right, was_right = (each.argmax(axis=1) == sample.classes for each in (guessed, plain))
    fixed, broken = (is_right & ~was_right).sum(), (was_right & ~is_right).sum()
    if abs(fixed - broken) > np.sqrt(fixed + broken):
        return bool(fixed > broken)
    return log_loss(guessed, sample.classes) < log_loss(plain, sample.classes)
