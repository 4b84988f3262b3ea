"""One spelling for text that looks the same, with disguises taken off."""

import re
import unicodedata
from collections.abc import Callable

from nbcli.features import disguises
from nbcli.settings import TOKENIZERS

_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_CYRILLIC = "аеорсухіјѕԁһԛԝӏкАВЕКМНОРСТУХІЈЅԀҺԚԜӀ", "aeopcyxijsdhqwlkABEKMHOPCTYXIJSDHQWI"
_GREEK = "αοριυνκΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aopiuvkABEZHIKMNOPTYX"
_TO_LATIN = str.maketrans(_CYRILLIC[0] + _GREEK[0], _CYRILLIC[1] + _GREEK[1])
_FOREIGN = "\u0370-\u052f"
# Western text that has no disguise, and is NFKC as it stands.
_PLAIN = re.compile("[\x00-\x7f¡-§©«®°·»¿-ÿ–—‘’“”•€]*")
_LATIN = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
_ACCENTS = "\u0300-\u036f"
_MARK_LIKE = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f])"


def normalise(text: str, tokenizer: int = TOKENIZERS[-1]) -> str:
    if text.isascii():
        return text.lower()
    return _by_line(text, _respelt_line if tokenizer == 1 else _closed_line, tokenizer)


def respelt(text: str, tokenizer: int) -> str:
    """Normalised, but with the gaps still in a Chinese word."""
    return _by_line(text, _respelt_line, tokenizer)


def _by_line(text: str, change: Callable[[str, int], str], tokenizer: int) -> str:
    # Most lines of most mail are ASCII, or would be but for a no-break space.
    text = text.replace("\xa0", " ")
    if text.isascii():
        return text.lower()
    return "\n".join([s.lower() if s.isascii() else change(s, tokenizer) for s in text.split("\n")])


def _closed_line(text: str, tokenizer: int) -> str:
    return disguises.closed(_respelt_line(text, tokenizer))


def _respelt_line(text: str, tokenizer: int) -> str:
    if _PLAIN.fullmatch(text):
        return text.lower().replace("’", "'")
    text = _INVISIBLE.sub("", text)
    if len(text) > 10_000:
        text = re.sub(f"{_MARK_LIKE}{{200}}(?={_MARK_LIKE})", _broken_up, text)
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    if re.search(f"[{_FOREIGN}](?:[{_ACCENTS}]*[{_LATIN}]|(?<=[{_LATIN}{_ACCENTS}].))", text):
        text = re.sub(f"[{_LATIN}{_FOREIGN}{_ACCENTS}]+", _unmasked, text)
    text = text.lower()
    if tokenizer > 1 and (plainer := disguises.folded(text)) != text:
        return respelt(plainer, tokenizer)
    # The new letters may compose with a mark where the old ones did not.
    return text if unicodedata.is_normalized("NFKC", text) else respelt(text, tokenizer)


def _broken_up(match: re.Match[str]) -> str:
    """Normalising sorts each run of combining marks in quadratic time, so a space ends it."""
    is_mark = unicodedata.combining(unicodedata.normalize("NFKD", match[0][-1])[0])
    return match[0] + " " if is_mark else match[0]


def _unmasked(match: re.Match[str]) -> str:
    """A word is Latin in disguise if it has Latin letters and its others are all look-alikes."""
    word = match[0]
    latin = word.translate(_TO_LATIN)
    disguised = re.search(f"[{_LATIN}]", word) and not re.search(f"[{_FOREIGN}]", latin)
    return latin if disguised else word
