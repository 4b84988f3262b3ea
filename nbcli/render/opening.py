"""What an explanation says first: the verdict, and why to doubt it."""

import math
from collections.abc import Iterator

from nbcli.errors import some_of
from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.provenance import known_words
from nbcli.render.plain import counted, listed, percent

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
