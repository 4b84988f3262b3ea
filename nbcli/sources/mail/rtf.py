"""Reads the RTF body of a .msg file: its text, or the HTML that Outlook has wrapped in it."""

import re

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.decoding import writable

_FONT = r"\\f(\d{1,9}+)[^;{}]{0,100}?\\fcharset(\d{1,3})"
_LINK = (
    r'\{\\field\{\s*+\\\*\\fldinst\{[^{}"]*?HYPERLINK\s("[^"{}]*+")\}\}\s*+'
    r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
)
# As [MS-OXRTFEX] has it: tags are in groups of their own, and what only RTF shows is fenced off.
_TAG_OR_FENCED = r"(?s)\\[\\{}]|(\\\*\\htmltag\d*+ ?)|\\htmlrtf1?(?!\d)(.*?)(?:\\htmlrtf0 ?|\Z)"


def unpacked_rtf(packed: bytes) -> str:
    from compressed_rtf import decompress  # type: ignore[import-untyped]

    if len(packed) > limits.RTF_BYTES:
        raise InputError(f"is past the limit of {limits.RTF_BYTES:,} bytes of RTF; save it as .eml")
    return str(decompress(packed).decode("latin-1"))


def rtf_text(rtf: str) -> str:
    """Returns the text, with each link's address after it."""
    from striprtf.striprtf import rtf_to_text

    # striprtf's own patterns for links and fonts take cubic time. So it is shown no link, and a
    # tidy font table ahead of the real one.
    rtf = re.sub(r"(?i)\\field\{", r"\\field {", re.sub(_LINK, r"\g<0>(\1)", rtf))
    fonts = "".join(rf"\f{n}\fcharset{charset} x;" for n, charset in re.findall(_FONT, rtf))
    rtf = rtf.replace("{", r"{{\fonttbl" + fonts + "}", 1)
    return writable(rtf_to_text(rtf, errors="replace")).strip("\0")


def rtf_html(rtf: str) -> str:
    """Returns the HTML that the RTF was made from, or "" if it was not."""
    return rtf_text(re.sub(_TAG_OR_FENCED, _unfenced, rtf)) if r"\fromhtml" in rtf[:200] else ""


def _unfenced(match: re.Match[str]) -> str:
    if match[2] is None:
        return "" if match[1] else match[0]
    # Groups and fonts reach beyond the fence. The empty group ends a control word.
    kept = re.findall(r"\\[\\{}]|([{}]|\\f\d+)", match[2])
    return "".join(kept) + "{}"
