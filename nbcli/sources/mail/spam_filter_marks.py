"""Undoes what an earlier filter did to a mail, which would give its label away."""

import re
from itertools import islice

from nbcli.sources.mail.headers import split_header
from nbcli.sources.mail.mime import cut, mime_of
from nbcli.sources.mail.transfer_encoding import untransfer

_VERDICTS = (
    r"spam(?:my|verdacht|mail)?|junk|bulk|uce|ube|phish(?:ing)?|fraud|scam|virus|infected|unchecked"
    r"|disarmed|filename|dangerous content|blocked content|blacklisted|suspicious|graymail"
    r"|pourriel|ind[eé]sirable|no deseado|basura|indesiderat[ao]|lixo|ongewenst|skräppost"
    r"|roskaposti|istenmeyen|meiwaku|спам|垃圾(?:邮件|郵件|信件?)?|迷惑メール|スパム|스팸(?:메일)?"
)
_QUALIFIERS = (
    r"suspect(?:ed)?|possibl[ey]|probabl[ey]|potential|likely|maybe|definitely|high|medium|med|low"
    r"|detected|marked|as|warning|score|level|hits|req|anti|norton|avast|e?-?mail|message"
    r"|verdacht|m[oö]glicher(?:weise)?|posible|correo|courrier|posta|possibile|poss[ií]vel"
    r"|mogelijke?|возможно|вероятно|疑似|可能是?|の?疑い|의심"
)
# A tag has a verdict, and otherwise only such words, a score and punctuation. So the name of a
# list, as in [spam-talk], is none, and neither is a remark, as in (not spam).
_FILLER = rf"(?:[\s\d.,:=/?!%*#+_-]|\([\d./ -]++\)|{_QUALIFIERS})"
_WORDS = rf"{_FILLER}{{0,30}}?(?:{_VERDICTS}){_FILLER}{{0,30}}?"
_BRACKETED = rf"[\[{{<【［]{{1,2}}{_WORDS}[\]}}>】］]{{1,2}}"
_FENCED = rf"[*+#=!-]{{2,9}}+(?![*+#=!-]){_WORDS}(?<![*+#=!-])(?:[*+#=!]{{2,9}}|--+)"
_TAG = rf"(?:{_BRACKETED}|{_FENCED}|\({_WORDS}\)|\*spam\*|(?-i:SPAM(?:-[A-Z]+)?)(?=:))"
_LEADING = rf"(?i)((?:(?:re|fwd?|aw|wg): ?|\[[^\[\]]{{1,30}}\] ?){{0,5}}?){_TAG}:? ?"
_TRAILING = rf"(?i) (?:{_BRACKETED}|{_FENCED})$"
_MAY_BE_TAGGED = re.compile(r"[\]})>】］*+#=]|!!|--|SPAM")
_MOST_TAGS = 10


def untagged(subject: str) -> str:
    """Removes filters' tags from a subject's start, after any "Re:" or list name, and its end."""
    if not (_MAY_BE_TAGGED.search(subject) and re.search(_VERDICTS, subject.lower())):
        return subject
    for _ in range(_MOST_TAGS):
        if tag := re.match(_LEADING, subject):
            subject = tag[1] + subject[tag.end() :]
        elif tag := re.search(_TRAILING, subject[-50:]):
            subject = subject[: -len(tag[0])]
        else:
            break
    return subject.strip()


def wrapped_original(fields: dict[str, bytes], body: bytes) -> bytes | None:
    """Returns the mail that SpamAssassin has attached to its report, if this is such a report."""
    if b"mixed" not in fields.get("content-type", b"").lower():
        return None
    parts = [split_header(raw) for raw in islice(cut(body, mime_of(fields).boundary), 3)]
    if len(parts) != 2:
        return None
    (report, _), (wrapper, original) = parts
    if mime_of(report).type == "text/plain" and (
        mime_of(wrapper).says(b"x-spam-type", b"original")
        or b"before SpamAssassin" in wrapper.get("content-description", b"")
    ):
        return untransfer(original, wrapper.get("content-transfer-encoding", b""))
    return None
