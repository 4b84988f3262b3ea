"""Puts one verdict and its reasons into words, for the terminal, the page and plain text."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from nbcli.errors import some_of
from nbcli.explaining.counterfactual import Turning
from nbcli.explaining.passages import on_one_line
from nbcli.explaining.reasons import Reason, Reasons, Word, reasons_of
from nbcli.explaining.steps import Breakdown, Pieces, Step, StepList
from nbcli.explaining.training_counts import known_words
from nbcli.render.excerpts import shortened
from nbcli.render.plain_text import counted, listed, percent

_FEW_EXAMPLES = 20
_FEW_WORDS = 0.6  # the share of its words that training saw


def verdict_sentence(breakdown: Breakdown) -> str:
    model, verdicts = breakdown.model, breakdown.verdicts
    labels, shares = model.labels, verdicts.probabilities[0]
    best, against, chosen = breakdown.label, breakdown.against, int(verdicts.chosen[0])
    if len(labels) < 2:
        return (
            f"Unsure: the model has only learned {labels[0]}, so there is nothing to compare. "
            "Teach it a second class with nbcli learn."
        )
    if verdicts.unsure[0]:
        return f"Unsure: {_doubt(breakdown)}."
    if chosen != best:
        return (
            f"This is {labels[chosen]} by the threshold: {labels[best]} is the most probable, at "
            f"{percent(shares[best])}, but {_threshold(breakdown)}."
        )
    sentence = f"This is {labels[best]}, with a probability of {percent(shares[best])}"
    other = f", against {percent(shares[against])} for {labels[against]}" * (len(labels) > 2)
    return f"{sentence}{other}."


def _threshold(breakdown: Breakdown) -> str:
    model = breakdown.model
    needed = percent(model.settings.policy.threshold or 0)
    return f"the line for {model.labels[model.positive or 0]} is at {needed}"


def _doubt(breakdown: Breakdown) -> str:
    model, verdicts = breakdown.model, breakdown.verdicts
    policy, shares = model.settings.policy, verdicts.probabilities[0]
    likely = f"{model.labels[breakdown.label]} ({percent(shares[breakdown.label])})"
    if not breakdown.terms:
        return f"the model knows no {'column' if model.variant.reads_columns else 'word'} of it"
    if verdicts.familiarity is not None and verdicts.familiarity[0] < (policy.min_familiarity or 0):
        return (
            f"this is unlike what the model was trained on. Its familiarity is "
            f"{verdicts.familiarity[0]:.3g}, and a verdict takes {policy.min_familiarity:g} "
            f"(--min-familiarity). The nearest class is {model.labels[breakdown.label]}"
        )
    if shares.max() < (policy.unsure_below or 0):
        needed = _needed(policy.unsure_below or 0, shares.max())
        return f"it leans to {likely}, but a verdict takes {needed} (--unsure-below)"
    positive = model.labels[model.positive or 0]
    needed = _needed(1 / (1 + math.exp(-verdicts.needed)), shares[model.positive or 0])
    return (
        f"it may be {positive} ({percent(shares[model.positive or 0])}), but a cautious verdict "
        f"of {positive} takes {needed} (--cautious)"
    )


def _needed(limit: float, probability: float) -> str:
    return "a little more" if percent(limit) == percent(probability) else percent(limit)


def cautions(breakdown: Breakdown) -> Iterator[str]:
    document = breakdown.document
    if breakdown.label != breakdown.against and breakdown.terms:
        if doubts := list(_thin_ice(breakdown)):
            yield f"Take care: {', and '.join(doubts)}."
        if document.is_mail and not document.text.strip():
            yield "It has no text, so the verdict rests on its subject and headers."
        envelope = filter(None, (breakdown.texts.subject, breakdown.texts.headers))
        if document.is_mail and not any(breakdown.token_values[own].any() for own in envelope):
            yield "Only its body counts: the model knows nothing of its subject or headers."
    if document.unread:
        yield f"Not read: {some_of(list(document.unread), 5)}."
    if document.note:
        yield f"Cut short: {document.note}."


def _thin_ice(breakdown: Breakdown) -> Iterator[str]:
    model = breakdown.model
    known, words = known_words(breakdown)
    if known < _FEW_WORDS * words:
        some = f"only {known:,}" if known else "none"
        own = f"{some} of its {words:,} words" if words > 1 else "nothing of its one word"
        yield f"training saw {own}"
    sizes = {model.labels[side]: int(model.counts.documents[side]) for side in breakdown.pairs[0]}
    few = [f"{counted(n, 'example')} of {label}" for label, n in sizes.items() if n < _FEW_EXAMPLES]
    if few:
        yield f"the model has learned only {listed(few)}"


_LONGEST_WORD = 40  # columns
_OPENING = 300  # characters
_TURNING_WORDS = 3  # a longer list tells a reader nothing


class Story(NamedTuple):
    why: StepList
    reasons: Reasons
    sentence: str
    cautions: Sequence[str] = ()
    envelope: Sequence[tuple[str, str]] = ()  # who a mail is from and its subject, or the text
    label_is_warm: bool = True  # the positive class is always the warm colour
    kind: str = "text"  # or mail, or row
    has_own_prior: bool = False  # one that is not the classes' share of the training documents
    turning: Turning | None = None
    highlights: list[tuple[str, Pieces]] | None = None
    more: Mapping[str, Any] = {}  # the keys of its JSON that few documents have

    @property
    def has_sides(self) -> bool:
        """A model that has learned one class has nothing to weigh."""
        return self.why.label != self.why.against

    def record(self) -> dict[str, Any]:
        record = {
            **self.why._asdict(),
            "steps": [_given(step._asdict()) for step in self.why.steps],
            "by": self.reasons.by,
            "reasons": list(map(_reason_record, self.reasons.reasons)),
            "baseline": self.reasons.baseline,
            "rest": self.reasons.rest,
            "turning": self.turning and self.turning._asdict(),
        }
        if self.highlights is not None:
            record["highlights"] = [
                {"field": name, "pieces": pieces} for name, pieces in self.highlights
            ]
        return {**record, **self.more}

    def turning_sentence(self) -> str:
        if not self.turning or len(self.turning.words) > _TURNING_WORDS:
            return ""
        _, verdict, probability, written = self.turning
        if self.reasons.by == "word" and len(written) >= self.reasons.total:
            return ""  # of course
        written = [shortened(word, _LONGEST_WORD) for word in written]
        if self.kind == "row":
            change = f"With {listed(written)} left empty"
        else:
            change = f"Without {listed([f'“{word}”' for word in written])}"
        return f"{change}, it would be {verdict} ({percent(probability)})."


def story_of(breakdown: Breakdown, top: int, by: str | None = None) -> Story:
    """Without the turning words and the highlights, which take longer."""
    document, model = breakdown.document, breakdown.model
    why = breakdown.explanation(top)
    kind = "row" if model.variant.reads_columns else "mail" if document.is_mail else "text"
    envelope = {
        "mail": [("From", dict(document.headers).get("from", "")), ("Subject", document.subject)],
        "text": [
            ("Text", on_one_line(document.text[:_OPENING]) + "…" * bool(document.text[_OPENING:]))
        ],
    }.get(kind, [])
    familiarity = breakdown.verdicts.familiarity
    more = {
        "familiarity": None if familiarity is None else float(familiarity[0]),
        "unread": list(document.unread) or None,
        "note": document.note,
    }
    return Story(
        why,
        reasons_of(breakdown, top, by),
        verdict_sentence(breakdown),
        list(cautions(breakdown)),
        [(name, value or "(none)") for name, value in envelope],
        why.against != model.settings.policy.positive,
        kind,
        model.settings.scoring.prior != "empirical",
        more=_given(more),
    )


def _reason_record(reason: Reason) -> dict[str, Any]:
    field, text, value, words = reason[:4]
    return {"field": field, "text": text, "value": value, "words": list(map(_word_record, words))}


def _word_record(word: Word) -> dict[str, Any]:
    return _given({name: getattr(word, name) for name in ("text", "value", "seen", "source")})


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def step_name(step: Step) -> str:
    return step.name if step.cell is None else f"{step.name} = {step.cell}"
