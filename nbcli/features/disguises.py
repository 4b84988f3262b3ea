"""Undoes the ways of disguising a word. Saved models depend on every character here."""

import re
import string
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from itertools import dropwhile

_HAN = "[\u3400-\u9fff\U00020000-\U000323af]"
_SMALL_CAPITALS = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ", "abcdefghijklmnopqrstuvwyz"
# Turkish ı is the lower case of I. Taiwan writes 著 for 着 too, which OpenCC tells by context.
_LETTERS = str.maketrans(_SMALL_CAPITALS[0] + "ı著", _SMALL_CAPITALS[1] + "i着")
_FOLDABLE = f"[ıɢɪɴʀʏʙʜʟ\u1d00-\u1d22\ua730\ua731\ua7af]|{_HAN}"
# Sentence marks and emoji stay, as they say something.
_FILLER = r"[-*_/\\|#@&+=~^`·•・\u2190-\u21ff\u2500-\u25ff★☆※]"
# Symbols between Han characters, and a space between two that stand alone.
GAP = (
    f"(?<={_HAN})(?:(?: ?{_FILLER}{{1,3}} ?|\\.)(?={_HAN})|(?<!{_HAN}{_HAN}) (?={_HAN}(?!{_HAN})))"
)

_LATIN = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
_ACCENTS = "\u0300-\u036f"
_CYRILLIC = "аеорсухіјѕԁһԛԝӏкАВЕКМНОРСТУХІЈЅԀҺԚԜӀ", "aeopcyxijsdhqwlkABEKMHOPCTYXIJSDHQWI"
_GREEK = "αοριυνκΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aopiuvkABEZHIKMNOPTYX"
_COMMON_LOOK_ALIKES = str.maketrans(_CYRILLIC[0] + _GREEK[0], _CYRILLIC[1] + _GREEK[1])
_GREEK_OR_CYRILLIC = "\u0370-\u052f"
# Also phonetic letters, Armenian, Georgian, Cherokee, Canadian syllabics, Coptic, Tifinagh, Lisu.
_OTHER_ALPHABETS = (
    "\u0250-\u02af\u0370-\u058f\u10a0-\u10ff\u13a0-\u167f\u1d00-\u1d2b\u2c80-\u2cff\u2d30-\u2d7f"
    "\ua4d0-\ua4ff\uab30-\uabbf"
)
# Letters in brackets, black circles and black squares. NFKC knows the white ones.
_BOXED = "[\u249c-\u24b5\U0001f110-\U0001f129\U0001f150-\U0001f169\U0001f170-\U0001f189]"
# Yoruba and others put a tone on a letter that has an accent already.
_AFTER_LATIN = (
    f"(?<=[{_LATIN}\u1e00-\u1eff])(?>((?<![A-Za-z])[\u0300\u0301\u0304])?)([^\\x00-\u02ff\\w\\s]++)"
)
_EMBEDDED = "[\u202a\u202b\u202d][^\u202c\n]*+\u202c?"
_OVERRIDDEN = f"\u202e((?>{_EMBEDDED}|\u202c\u202e|[^\u202c\n])*+)"
_MIRRORED = dict(zip("()[]{}<>", ")(][}{><", strict=True))


class _Folding(dict[int, str]):
    """A table for `str.translate`, which looks each character up when it is first met."""

    def __missing__(self, code: int) -> str:
        character = chr(code).translate(_LETTERS)
        if re.match(_HAN, character) and len(simple := _simplifier()(character)) == 1:
            character = character if simple == character else self[ord(simple)]
        self[code] = character
        return character


_folding = _Folding()


def folded(text: str) -> str:
    """Makes Traditional Chinese Simplified, and small capitals letters, in lower-case text."""
    if re.search(_FOLDABLE, text):
        text = text.translate(_folding)
    # Python makes İ an i with a second dot.
    return re.sub("(?<=i)\u0307+", "", text) if "\u0307" in text else text


def without_gaps(text: str) -> str:
    """Removes the symbols and spaces that were put within Chinese words."""
    if len(text.encode("latin-1", "ignore")) == len(text):  # spares Western text the slow search
        return text
    return re.sub(GAP, "", text) if re.search(_HAN, text) else text


def in_shown_order(text: str) -> str:
    """Reverses what a right-to-left override shows backwards."""
    if "\u202e" not in text:
        return text
    return re.sub("[\u202a-\u202e]", "", re.sub(_OVERRIDDEN, _reversed, text))


def _reversed(match: re.Match[str]) -> str:
    run = match[1].replace("\u202e", "")
    if {"R", "AL"} & set(map(unicodedata.bidirectional, run)):
        return run  # Hebrew and Arabic are read from the right anyway
    units = re.findall(f"{_EMBEDDED}|.[{_ACCENTS}]*+", run)
    return "".join([_MIRRORED.get(unit, unit) for unit in reversed(units)])


def unboxed(text: str) -> str:
    """Makes boxed letters plain, and the ǫ that stands for Q among small capitals."""
    return re.sub(_BOXED, lambda box: unicodedata.name(box[0])[-1], text).replace("ǫᴜ", "qᴜ")


def without_stray_marks(text: str) -> str:
    """Removes from NFKC text the combining marks that make no letter with their Latin base."""

    def kept(match: re.Match[str]) -> str:
        rest = dropwhile(lambda mark: unicodedata.category(mark)[0] == "M", match[2])
        return (match[1] or "") + "".join(rest)

    return re.sub(_AFTER_LATIN, kept, text)


def without_common_look_alikes(text: str) -> str:
    """Respells Latin words that hold the usual Greek or Cyrillic look-alikes."""
    return _as_latin(text, _GREEK_OR_CYRILLIC, lambda: _COMMON_LOOK_ALIKES)


def without_look_alikes(text: str) -> str:
    """Respells Latin words that hold any letter which Unicode lists as confusable."""
    return _as_latin(text, _OTHER_ALPHABETS, _look_alikes)


def _as_latin(text: str, foreign: str, table: Callable[[], Mapping[int, int]]) -> str:
    """Respells each word that has Latin letters, if its other letters are all look-alikes."""

    def respelt(word: re.Match[str]) -> str:
        latin = word[0].translate(table())
        is_disguised = re.search(f"[{_LATIN}]", word[0]) and not re.search(f"[{foreign}]", latin)
        return latin if is_disguised else word[0]

    if not re.search(f"[{foreign}](?:[{_ACCENTS}]*[{_LATIN}]|(?<=[{_LATIN}{_ACCENTS}].))", text):
        return text
    return re.sub(f"[{_LATIN}{foreign}{_ACCENTS}]+", respelt, text)


@cache
def _look_alikes() -> dict[int, int]:
    from confusable_homoglyphs.confusables import confusables_data

    table = {
        # Unicode files every upright stroke under l.
        ord(other): ord("I" if letter == "l" and other.isupper() else letter)
        for letter in string.ascii_letters
        for other in (entry["c"] for entry in confusables_data.get(letter, ()))
        if re.fullmatch(f"[{_OTHER_ALPHABETS}]", other) and other.isalpha()
    }
    return table | _COMMON_LOOK_ALIKES | {ord("ғ"): ord("f")}  # the F of small-capital generators


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
