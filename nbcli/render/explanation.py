"""Puts one verdict and its reasons into words, for the terminal, the page and plain text."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from nbcli.errors import some_of
from nbcli.explaining.breakdown import Breakdown, Highlights, Step, StepList, TagBreakdown
from nbcli.explaining.counterfactual import Counterfactual
from nbcli.explaining.document_kinds import TEXT, TextKind
from nbcli.explaining.reasons import Reason, Reasons, Word, reasons_of
from nbcli.render.excerpts import shortened
from nbcli.render.plain_text import counted, listed, percent

_FEW_EXAMPLES = 20
_FEW_WORDS = 0.6  # the share of its words that training saw
_LONGEST_WORD = 40  # columns
_MOST_REMOVED = 3  # a longer list tells a reader nothing


class Side(NamedTuple):
    """The words for one of the two sides of a waterfall."""

    evidence: str  # as in "5 weaker words for spam"
    documents: str  # as in "in 3 spam"


def _verdict_sentence(breakdown: Breakdown) -> str:
    """Returns the sentence that gives the verdict, or says why there is none."""
    model, verdicts = breakdown.model, breakdown.verdicts
    labels, shares = model.labels, verdicts.probabilities[0]
    best, against, chosen = breakdown.label, breakdown.against, int(verdicts.chosen[0])
    if len(labels) < 2:
        return (
            f"Unsure: the model has only learned {labels[0]}, so there is nothing to compare. "
            "Teach it a second class with nbcli learn."
        )
    if verdicts.unsure[0]:
        return f"Unsure: {_why_unsure(breakdown)}."
    if chosen != best:
        return (
            f"This is {labels[chosen]} by the threshold: {labels[best]} is the most probable, at "
            f"{percent(shares[best])}, but {_threshold(breakdown)}."
        )
    sentence = f"This is {labels[best]}, with a probability of {percent(shares[best])}"
    if len(labels) > 2:
        sentence += f", against {percent(shares[against])} for {labels[against]}"
    return f"{sentence}."


def _tag_sentence(breakdown: TagBreakdown) -> str:
    tag, verdicts = breakdown.tag, breakdown.verdicts
    probability = verdicts.probabilities[0, 0]
    if verdicts.unsure[0]:
        return f"It gets no tag: the model knows no {breakdown.kind.unit} of it."
    if breakdown.is_given:
        return f"It gets the tag {tag}, with a probability of {percent(probability)}."
    needed = _needed(breakdown.model.settings.policy.threshold or 0, probability)
    shortfall = f"has a probability of {percent(probability)}, and a tag takes {needed}"
    if breakdown.stands_for_no_tag:
        return f"It gets no tag. The likeliest, {tag}, {shortfall}."
    return f"It does not get the tag {tag}, which {shortfall}."


def _threshold(breakdown: Breakdown) -> str:
    model = breakdown.model
    needed = percent(model.settings.policy.threshold or 0)
    return f"the line for {model.labels[model.positive or 0]} is at {needed}"


def _why_unsure(breakdown: Breakdown) -> str:
    model, verdicts = breakdown.model, breakdown.verdicts
    policy, shares = model.settings.policy, verdicts.probabilities[0]
    likely = f"{model.labels[breakdown.label]} ({percent(shares[breakdown.label])})"
    if not breakdown.table.values.any():
        return f"the model knows no {breakdown.kind.unit} of it"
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


def _cautions(breakdown: Breakdown, class_names: Sequence[str]) -> Iterator[str]:
    """Yields a sentence for each reason to trust the verdict less."""
    document, attribution = breakdown.document, breakdown.attribution
    if breakdown.label != breakdown.against and breakdown.table.values.any():
        if gaps := list(_gaps_in_training(breakdown, class_names)):
            yield f"Take care: {', and '.join(gaps)}."
        yield from breakdown.kind.warnings(attribution.texts, attribution.token_values)
    if document.unread:
        yield f"Not read: {some_of(list(document.unread), 5)}."
    if document.note:
        yield f"Cut short: {document.note}."


def _gaps_in_training(breakdown: Breakdown, class_names: Sequence[str]) -> Iterator[str]:
    model = breakdown.model
    known, words = breakdown.training.known_words()
    if known < _FEW_WORDS * words:
        some = f"only {known:,}" if known else "none"
        own = f"{some} of its {words:,} words" if words > 1 else "nothing of its one word"
        yield f"training saw {own}"
    sizes = {class_names[side]: int(model.documents[side]) for side in breakdown.pair}
    noun = "labelled example" if breakdown.training.side_sources else "example"
    few = [f"{counted(n, noun)} {name}" for name, n in sizes.items() if 0 < n < _FEW_EXAMPLES]
    if none := [name for name, n in sizes.items() if not n]:
        yield f"the model has no {noun} {' or '.join(none)}"
    if few:
        yield f"the model has learned only {listed(few)}"


class ExplanationReport(NamedTuple):
    """Everything that the terminal, the page and JSON show of one verdict."""

    why: StepList
    reasons: Reasons
    sentence: str
    cautions: Sequence[str] = ()
    heading: Sequence[tuple[str, str]] = ()  # who a mail is from and its subject, or the text
    label_is_warm: bool = True  # the positive class is always the warm colour
    kind: TextKind = TEXT
    has_own_prior: bool = False  # one that is not the classes' share of the training documents
    side_sources: Sequence[str] = ()  # what the model has learned besides the user's labels
    tag: str | None = None  # in a `TagReport`
    counterfactual: Counterfactual | None = None
    highlights: Highlights | None = None
    more: Mapping[str, Any] = {}  # the keys of its JSON that few documents have

    @property
    def has_sides(self) -> bool:
        """Returns False if the model has one class, and so nothing to weigh."""
        return self.why.label != self.why.against

    def legend(self) -> tuple[str, str]:
        """Returns what a plus and a minus stand for, as "for spam" and "for ham"."""
        return f"for {self.why.label}", f"for {self.why.against}"

    def sides(self, names: tuple[str, str] | None = None) -> tuple[Side, Side]:
        """Returns the rows' words for plus and minus. `names` can stand in for the classes'."""
        label, against = names or (self.why.label, self.why.against)
        if label[0].isdigit() or against[0].isdigit():  # or it would run into the count before it
            label, against = f"“{label}”", f"“{against}”"
        return Side(f"for {label}", label), Side(f"for {against}", against)

    def total(self) -> str:
        """Returns the text of the waterfall's last row."""
        return f"Total: {percent(self.why.probability)} {self.why.label}"

    def record(self) -> dict[str, Any]:
        """Returns the explanation as `--format json` writes it."""
        record = {
            **self.why._asdict(),
            "steps": [_given(step._asdict()) for step in self.why.steps],
            "by": self.reasons.by,
            "reasons": list(map(_reason_record, self.reasons.reasons)),
            "baseline": self.reasons.baseline,
            "rest": self.reasons.rest,
            "turning": self.counterfactual and self.counterfactual._asdict(),
        }
        if self.highlights is not None:
            record["highlights"] = [
                {"field": name, "pieces": pieces} for name, pieces in self.highlights
            ]
        return {**record, **self.more}

    def counterfactual_sentence(self) -> str:
        """Returns what the verdict would be without a few words, if that is worth saying."""
        if not self.counterfactual or len(self.counterfactual.words) > _MOST_REMOVED:
            return ""
        _, verdict, probability, written = self.counterfactual
        if self.reasons.by == "word" and len(written) >= self.reasons.total:
            return ""  # they are all that it has
        change, names = self.kind.describe_removal([shortened(w, _LONGEST_WORD) for w in written])
        return f"{change.format(listed(names))}, it would {self._outcome(verdict, probability)}."

    def _outcome(self, verdict: str, probability: float) -> str:
        return f"be {verdict} ({percent(probability)})"


class TagReport(ExplanationReport):
    """A report whose two sides are a tag and its absence."""

    def legend(self) -> tuple[str, str]:
        if self.why.label == self.tag:
            return f"for {self.tag}", f"against {self.tag}"
        return f"against {self.tag}", f"for {self.tag}"

    def sides(self, names: tuple[str, str] | None = None) -> tuple[Side, Side]:
        if self.why.label == self.tag:
            return Side("for the tag", "with the tag"), Side("against the tag", "without")
        return Side("against the tag", "without the tag"), Side("for the tag", "with")

    def total(self) -> str:
        return f"Total: {percent(self.why.probability)} {self.legend()[0]}"

    def _outcome(self, verdict: str, probability: float) -> str:
        if verdict == self.tag:
            return f"get the tag, at {percent(probability)}"
        return f"lose the tag, at {percent(1 - probability)}"


def explanation_report(breakdown: Breakdown, top: int, by: str | None = None) -> ExplanationReport:
    """Returns the report without its counterfactual and its highlights, which take longer."""
    document, model = breakdown.document, breakdown.model
    why = breakdown.explanation(top)
    familiarity = breakdown.verdicts.familiarity
    more = {
        "familiarity": None if familiarity is None else float(familiarity[0]),
        "unread": list(document.unread) or None,
        "note": document.note,
    }
    report = ExplanationReport(
        why=why,
        reasons=reasons_of(breakdown, top, by),
        sentence="",
        heading=[(name, value or "(none)") for name, value in breakdown.kind.heading(document)],
        label_is_warm=why.against != model.settings.policy.positive,
        kind=breakdown.kind,
        has_own_prior=model.settings.scoring.prior != "empirical",
        side_sources=list(breakdown.training.side_sources),
        more=_given(more),
    )
    if isinstance(breakdown, TagBreakdown):
        report = TagReport(*report)._replace(tag=breakdown.tag)
        sentence, class_names = _tag_sentence(breakdown), ["with the tag", "without the tag"]
    else:
        sentence, class_names = _verdict_sentence(breakdown), [f"of {n}" for n in model.labels]
    return report._replace(sentence=sentence, cautions=list(_cautions(breakdown, class_names)))


def _reason_record(reason: Reason) -> dict[str, Any]:
    field, text, value, words = reason[:4]
    return {"field": field, "text": text, "value": value, "words": list(map(_word_record, words))}


def _word_record(word: Word) -> dict[str, Any]:
    times = word.times if word.times > 1 else None
    known = {"seen": word.seen, "source": word.source, "times": times}
    return {"text": word.text, "value": word.value, **_given(known)}


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def step_name(step: Step) -> str:
    return step.name if step.cell is None else f"{step.name} = {step.cell}"
