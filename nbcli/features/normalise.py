"""Gives text that looks the same one spelling, with disguises taken off."""

import re
import unicodedata
from collections import Counter

from nbcli.features import disguises
from nbcli.settings import TOKENIZERS
from nbcli.sources import versions

INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# Western text that has no disguise, and is NFKC as it stands.
_PLAIN = re.compile("[\x00-\x7f¡-§©«®°·»¿-ÿ–—‘’“”•€]*")
# Anything but Western or Chinese text and its punctuation, which spares those some passes.
_RARE = "[^\x00-\x7f¡-ÿ–—‘’“”•€…、。《》【】\u4e00-\u9fff\uff01-\uff5e]"
_MARK_LIKE = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f])"
_LONG_TEXT, _LONG_LINE = 10_000, 1_000  # characters; a shorter one is cheap whatever it holds


def normalise(text: str, tokenizer: int = TOKENIZERS[-1]) -> str:
    """Returns the text in lower case and NFKC, without the disguises that this version knows."""
    text = respelt(text, tokenizer)
    if text.isascii() or tokenizer < versions.FOLDED_CHINESE:
        return text
    return disguises.without_gaps(text)


def respelt(text: str, tokenizer: int) -> str:
    """Returns the text normalised, but with the gaps still in its Chinese words."""
    # Most lines of most mail are ASCII, or would be but for a no-break space.
    text = text.replace("\xa0", " ")
    if text.isascii():
        return text.lower()
    lines = text.split("\n")
    if len(text) > _LONG_TEXT and (short := _short_forms(lines, len(text) // 2)):
        lines = text.translate(short).split("\n")
    return "\n".join([s.lower() if s.isascii() else _respelt_line(s, tokenizer) for s in lines])


def _respelt_line(text: str, tokenizer: int) -> str:
    if _PLAIN.fullmatch(text):
        return text.lower().replace("’", "'")
    undoes_more = tokenizer >= versions.UNICODE_DISGUISES and bool(re.search(_RARE, text))
    if undoes_more:
        text = disguises.unboxed(disguises.in_shown_order(text))
    text = INVISIBLE.sub("", text)
    if len(text) > _LONG_LINE:
        text = re.sub(f"{_MARK_LIKE}{{200}}(?={_MARK_LIKE})", _broken_up, text)
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    text = disguises.without_common_look_alikes(text)
    if undoes_more:  # before the case is lost, as Η looks like H but η not like h
        text = disguises.without_look_alikes(text)
    plainer = text = text.lower()
    if tokenizer >= versions.FOLDED_CHINESE:
        plainer = disguises.folded(plainer)
    if undoes_more:
        plainer = disguises.without_look_alikes(disguises.without_stray_marks(plainer))
    # The new letters may compose with a mark where the old ones did not.
    if plainer == text and unicodedata.is_normalized("NFKC", text):
        return text
    return respelt(plainer, tokenizer)


def _short_forms(lines: list[str], most_growth: int) -> dict[int, str]:
    """Returns a table that cuts ligatures to their first letter, if NFKC would otherwise add more
    than `most_growth` characters. It makes 18 of U+FDFA alone."""
    foreign = "".join([line for line in lines if not line.isascii()])
    if 18 * (len(foreign) - len(foreign.encode("ascii", "ignore"))) <= most_growth:
        return {}
    counts = Counter(foreign)
    forms = {character: unicodedata.normalize("NFKC", character) for character in counts}
    if sum(counts[character] * (len(form) - 1) for character, form in forms.items()) <= most_growth:
        return {}
    return {ord(character): form[0] for character, form in forms.items() if len(form) > 1}


def _broken_up(match: re.Match[str]) -> str:
    """Ends a long run of combining marks with a space, as NFKC sorts one in quadratic time."""
    is_mark = unicodedata.combining(unicodedata.normalize("NFKD", match[0][-1])[0])
    return match[0] + " " if is_mark else match[0]
