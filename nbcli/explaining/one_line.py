"""A verdict's reason in one line, to stand in a log under the mail's sender and subject."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from nbcli.explaining.attribution import attributions, verdict_pairs
from nbcli.explaining.document_kinds import TextKind
from nbcli.explaining.passages import Passage, ranked_passages
from nbcli.explaining.ranking import RankedTable
from nbcli.explaining.sentence_splitting import columns_of, on_one_line, without_quoting
from nbcli.explaining.showable import Role, is_showable, role_of
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Verdicts
from nbcli.sources.document import Document

_MOST_REASONS = 2
_WORTH_NAMING = 0.1  # the least share of the strongest passage's evidence
_LONGEST_QUOTE = 64  # columns
_SUBJECT, _RECIPIENTS = "its subject", "how it is addressed"
_HOST = re.compile(r"@[\w.-]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_REPLY_MARKS = re.compile(r"^(?:\w{2,3}[:：] *|\[[^\]]*\] *)+")
_NO_WORD = re.compile(r"\W+")


def one_line_reasons(
    model: BayesModel, documents: Sequence[Document], verdicts: Verdicts
) -> list[str]:
    """Returns a line for each document that names its class and quotes its strongest passages."""
    pairs = verdict_pairs(verdicts)
    lines = [""] * len(documents)
    for numbers, attribution in attributions(model, documents, pairs):
        table = RankedTable(attribution)
        for row, (number, kind) in enumerate(zip(numbers, attribution.kinds, strict=True)):
            reasons = _reasons(documents[number], kind, ranked_passages(table, row))
            said = "; ".join(reasons) or "no known word"
            lines[number] = f"most like {model.labels[pairs[number, 0]]}, by: {said}"
    return lines


def _reasons(document: Document, kind: TextKind, passages: list[Passage]) -> list[str]:
    """Returns the strongest passages, then the technical headers if they outweigh all else."""
    technical = [passage for passage in passages if kind.is_summary(passage.field)]
    readable = [passage for passage in passages if not kind.is_summary(passage.field)]
    rest = sum(passage.value for passage in readable)
    deciding = [passage.text for passage in technical if passage.value > max(2 * rest, 0)]

    recipient = _recipient_pattern(document)
    said: list[str] = []
    from_body: list[str] = []
    for passage in _telling(readable):
        name = _name_instead(passage, document, recipient)
        said.append(name or _quoted(passage, kind))
        if not name and passage.field == kind.body:
            from_body = from_body or said[-1:]
        if from_body and len(set(said)) >= _MOST_REASONS:
            break
    # The message comes first, as it says more than an address does.
    return list(dict.fromkeys(from_body + said))[:_MOST_REASONS] + deciding


def _telling(passages: list[Passage]) -> Iterator[Passage]:
    """Yields those of the ranked passages that speak for the verdict and are worth naming."""
    strongest = 0.0
    for passage in passages:
        is_strong = passage.value > 0 and passage.value >= _WORTH_NAMING * strongest
        if is_strong and passage.text and _has_content(passage):
            strongest = max(strongest, passage.value)
            yield passage


def _has_content(passage: Passage) -> bool:
    """Returns whether it is more than filler, or owes its evidence to its punctuation."""
    if not (words := passage.words):
        return True
    roles = (role_of(words.name(word)) for word in passage.members.tolist())
    return any(role > Role.FILLER for role in roles) or bool(words.is_marked[passage.members].any())


def _name_instead(passage: Passage, document: Document, recipient: re.Pattern[str] | None) -> str:
    """Returns what to call a passage that the reader has before them already, or else ""."""
    if passage.field == "subject" or _repeats(passage.shown, document.subject):
        return _SUBJECT
    if passage.field in ("to", "cc") or (recipient and recipient.search(passage.text)):
        return _RECIPIENTS
    return ""


def _repeats(text: str, subject: str) -> bool:
    """Returns whether one of the two holds the other, and that is most of it."""
    both = (_NO_WORD.sub("", each).casefold() for each in (text, _REPLY_MARKS.sub("", subject)))
    shorter, longer = sorted(both, key=len)
    return 2 * len(shorter) > len(longer) and shorter in longer


def _recipient_pattern(document: Document) -> re.Pattern[str] | None:
    """Returns a pattern for the words of the recipients' names, and of their mailboxes' names."""
    recipients = _HOST.sub(" ", dict(document.headers).get("to", ""))
    names = [name for name in _LETTERS.findall(recipients) if is_showable(name)]
    if not names:
        return None
    return re.compile(f"(?<![a-z])(?:{'|'.join(names)})(?![a-z])", re.IGNORECASE)


def _quoted(passage: Passage, kind: TextKind) -> str:
    return f"{kind.title(passage.field).lower()} “{_shortened(passage)}”".lstrip()


def _shortened(passage: Passage) -> str:
    """Returns a passage on one line. Of a long one, it is the stretch with the most evidence."""
    whole, words = passage.shown or passage.text, passage.words
    if columns_of(whole) <= _LONGEST_QUOTE or not words or not passage.place:
        return whole
    _, opening, close = passage.place
    written = words.written(int(words.origins[passage.members[0]]))
    is_inside = (written.starts >= opening) & (written.ends <= close)
    starts, ends = written.starts[is_inside], written.ends[is_inside]
    room = _LONGEST_QUOTE * len(whole) // columns_of(whole)  # in characters

    # A stretch may begin at any word, and takes as many as fit but at least that one.
    firsts = np.arange(len(starts))
    afters = np.maximum(np.searchsorted(ends, starts + room, "right"), firsts + 1)
    support = np.maximum(words.values[written.words[is_inside]], 0)
    so_far = np.append(0, np.cumsum(support))
    first = int((so_far[afters] - so_far[firsts]).argmax())

    start = starts[first] if first else opening
    end = close if afters[first] == len(ends) else ends[afters[first] - 1]
    end = min(end, start + room)
    stretch = on_one_line(without_quoting(written.text[start:end]))
    return f"{'…' if first else ''}{stretch}{'…' if end < ends[-1] else ''}"
