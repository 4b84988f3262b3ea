"""Parses a part's MIME fields, and splits a multipart.

The `email` package works a line at a time, recurses without bound, and takes a comment for part
of a parameter.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from nbcli.sources.decoding import codec_for
from nbcli.sources.mail.headers import encoded_word, header_text

_FIELD_BYTES = 4_000
_TYPE = re.compile(rb'[\s"]*([^\s;/"(]+)\s*/\s*([^\s;/"(,]+)')
_PARAMETER = re.compile(
    rb'(?<![^;\s])([\w-]++)(?:\*(\d{1,3}))?(\*?)\s*+=\s*+(?:"((?>[^"\\]|\\.?)*+)"?|([^;]*+))'
)
# A quoted string, which stays, or a comment. Brackets within a bare file name are no comment.
_COMMENT = (
    rb'("(?>[^"\\]|\\.)*+"?)|(?:\A|(?<=[;=]))\s?\((?>[^()]|\([^()]*+\))*+\)'
    rb'|(?<=[\s"])\((?>[^()]|\([^()]*+\))*+\)(?=\s*+(?:;|\Z))'
)


class Mime(NamedTuple):
    """A part's Content-Type and Content-Disposition, parsed."""

    type: str
    codec: str | None
    boundary: bytes
    filename: bytes  # as a header's value, so perhaps in encoded words
    attached: bool
    parameters: Mapping[bytes, bytes]

    def says(self, name: bytes, value: bytes) -> bool:
        return self.parameters.get(name, b"").lower() == value


def mime_of(fields: Mapping[str, bytes], default_type: bytes = b"text/plain") -> Mime:
    return _mime(
        fields.get("content-type", default_type)[:_FIELD_BYTES],
        fields.get("content-disposition", b"")[:_FIELD_BYTES],
    )


@lru_cache(256)
def _mime(content_type: bytes, disposition: bytes) -> Mime:
    content_type, disposition = _uncommented(content_type), _uncommented(disposition)
    kind, parameters = _TYPE.match(content_type.lower()), _parameters(content_type)
    charset, boundary = (
        header_text(parameters.get(name, b""), "latin-1") for name in (b"charset", b"boundary")
    )
    return Mime(
        b"/".join(kind.groups()).decode("latin-1") if kind else "text/plain",
        codec_for(re.split(r"""[\s(,'"]""", charset.lstrip("'\""))[0]),
        boundary.encode("latin-1", "replace"),
        _parameters(disposition).get(b"filename") or parameters.get(b"name", b""),
        disposition.partition(b";")[0].strip().lower() == b"attachment",
        parameters,
    )


def _uncommented(value: bytes) -> bytes:
    value = value.replace(b"\n", b"").strip()
    return re.sub(_COMMENT, rb"\1", value) if b"(" in value else value


def _parameters(value: bytes) -> dict[bytes, bytes]:
    plain: dict[bytes, bytes] = {}
    sections: dict[bytes, dict[int, tuple[bytes, bool]]] = {}
    for name, number, star, quoted, bare in _PARAMETER.findall(value):
        text = quoted.replace(b"\\\\", b"\\").replace(b'\\"', b'"') or bare.strip()
        if number or star:
            sections.setdefault(name.lower(), {})[int(number or 0)] = text, bool(star)
        else:
            plain.setdefault(name.lower(), text)
    return {
        name: _joined([each[n] for n in sorted(each)]) for name, each in sections.items()
    } | plain


def _joined(sections: list[tuple[bytes, bool]]) -> bytes:
    """Joins the sections of an RFC 2231 value. Each comes with whether it is percent-encoded."""
    value = b"".join(unquote_to_bytes(text) if encoded else text for text, encoded in sections)
    if not sections[0][1] or value.count(b"'") < 2:
        return value
    charset, _, value = value.split(b"'", 2)
    return encoded_word(value, charset or b"ascii")


def cut(body: bytes, boundary: bytes) -> Iterator[bytes]:
    """Yields the parts of a multipart. The last one may lack its closing boundary."""
    if not boundary:
        return
    body, marker = b"\n" + body, b"\n--" + boundary
    start, position = None, 0
    while (position := body.find(marker, position)) >= 0:
        line_end = body.find(b"\n", position + 1)
        line_end = len(body) if line_end < 0 else line_end
        rest = body[position + len(marker) : line_end].strip()
        if rest in (b"", b"--"):
            if start is not None:
                yield body[start:position]
            if rest:
                return
            start = line_end + 1
        position = line_end
    if start is not None:
        yield body[start:]
