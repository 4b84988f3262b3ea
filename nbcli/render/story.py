"""One verdict in words, for the terminal, the page and plain text alike."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nbcli.explaining.breakdown import Breakdown, Explanation, Step
from nbcli.explaining.highlight import Pieces
from nbcli.explaining.passages import on_one_line
from nbcli.explaining.reasons import Reason, Reasons, Word, reasons_of
from nbcli.explaining.turning import Turning
from nbcli.render.excerpts import shortened
from nbcli.render.opening import cautions, verdict_sentence
from nbcli.render.plain import listed, percent

_LONGEST_WORD = 40  # columns
_OPENING = 300  # characters
_TURNING_WORDS = 3  # a longer list tells a reader nothing


class Story(NamedTuple):
    why: Explanation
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
