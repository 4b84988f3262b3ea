"""What tokenizer 2 folds and tokenizer 1 does not. Saved models depend on every character here."""

import re
from collections.abc import Callable
from functools import cache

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


class _Folding(dict[int, str]):
    """One character for one, whatever stands beside it. Each is looked up when it is first met."""

    def __missing__(self, code: int) -> str:
        character = chr(code).translate(_LETTERS)
        if re.match(_HAN, character) and len(simple := _simplifier()(character)) == 1:
            character = character if simple == character else self[ord(simple)]
        self[code] = character
        return character


_folding = _Folding()


def folded(text: str) -> str:
    """Lower-case text with Traditional Chinese as Simplified, and small capitals as letters."""
    if re.search(_FOLDABLE, text):
        text = text.translate(_folding)
    # Python makes İ an i with a second dot.
    return re.sub("(?<=i)\u0307+", "", text) if "\u0307" in text else text


def closed(text: str) -> str:
    return re.sub(GAP, "", text) if re.search(_HAN, text) else text


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
