"""One spelling for text that looks the same, with disguises taken off."""

import re
import unicodedata

_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_CYRILLIC = "аеорсухіјѕԁһԛԝӏкАВЕКМНОРСТУХІЈЅ", "aeopcyxijsdhqwlkABEKMHOPCTYXIJS"
_GREEK = "αοριυνκΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aopiuvkABEZHIKMNOPTYX"
_TO_LATIN = str.maketrans(_CYRILLIC[0] + _GREEK[0], _CYRILLIC[1] + _GREEK[1])
_FOREIGN = "\u0370-\u052f"
_LATIN = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
# Normalising sorts each run of combining marks in quadratic time.
_ENDLESS_MARKS = r"([^\w\x00-\x7f]{200})"


def normalise(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = _INVISIBLE.sub("", text)
    if len(text) > 10_000:
        text = re.sub(_ENDLESS_MARKS, r"\1 ", text)
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    if re.search(f"[{_FOREIGN}](?:[{_LATIN}]|(?<=[{_LATIN}].))", text):
        text = re.sub(f"[{_LATIN}{_FOREIGN}]+", _unmasked, text)
    return text.lower()


def _unmasked(match: re.Match[str]) -> str:
    """A word is Latin in disguise if it has Latin letters and its others are all look-alikes."""
    word = match[0]
    latin = word.translate(_TO_LATIN)
    disguised = re.search(f"[{_LATIN}]", word) and not re.search(f"[{_FOREIGN}]", latin)
    return latin if disguised else word
