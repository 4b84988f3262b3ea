"""Compressed files are read, and files that cannot be read are named for what they are."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
from importlib import import_module

import lz4.block
import lz4.frame
import pytest

from nbcli.sources.compression import _MODULES
from support import mail

MAIL = mail("a line of text\n" * 9_000)


def dovecot_lz4(data):
    packed = b"Dovecot-LZ4\r\x2a\x9b\xc5" + (1 << 16).to_bytes(4)
    for start in range(0, len(data), 1 << 16):
        chunk = lz4.block.compress(data[start : start + (1 << 16)], store_size=False)
        packed += len(chunk).to_bytes(4) + chunk
    return packed


zstd = import_module(_MODULES["zstd"])
PACKERS = [*(module.compress for module in (gzip, bz2, lzma, zstd, lz4.frame)), dovecot_lz4]


@pytest.mark.parametrize("pack", PACKERS)
def test_a_compressed_maildir(store, read, pack):
    packed = pack(MAIL)
    (whole, cut), _ = store({"M/cur/1:2,": packed, "M/cur/2:2,": packed[:-9]}, "M")
    assert whole[1:] == read(MAIL)[0][1:]
    assert "is a damaged" in cut.error


def test_the_name_under_the_compression_counts(read):
    assert len(read(lzma.compress(b"1,one two\n2,three four\n"), "rows.CSV.xz")) == 2


def test_a_missing_library_is_named(read, monkeypatch):
    packed = zstd.compress(MAIL)
    monkeypatch.setitem(sys.modules, _MODULES["zstd"], None)
    assert "with zstd, which needs the extra nbcli[compression]" in read(packed)[0].error


def zipped():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("Takeout/archive_browser.html", "<html>")
    return out.getvalue()


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (b"\x85\x01\x8c\x03", "encrypted with OpenPGP"),
        (b"\x8c\x0d\x04\x09\x03", "encrypted with OpenPGP"),
        (b"-----BEGIN PGP MESSAGE-----\n\n", "encrypted with OpenPGP"),
        (b"age-encryption.org/v1\n", "encrypted with age"),
        (b"Salted__", "encrypted with OpenSSL"),
        (b"CRYPTED\x03\x07\x02", "encrypted by Dovecot"),
        (b"!BDN\x01\n\x03\x04SM", ".pst or .ost"),
        (b"!BDN\x01\x02\x03\x04SO", ".pst or .ost"),
        (b"2 M1e C659200a0\n\x01\x02N", "dbox"),
        (zipped(), "zip archive"),
        (tarfile.TarInfo("mail.mbox").tobuf(), "tar archive"),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_what_cannot_be_read_is_named(store, start, cause, pack):
    content = pack(start + bytes(range(256)))
    found, _ = store({"M/cur/1": content, "file": content}, "M", "file")
    assert [cause in document.error for document in found] == [True, True]


@pytest.mark.parametrize("text", ["BZh is a prefix", "CRYPTED news", "Salted nuts", "Ünï", "!BDN"])
def test_text_that_starts_alike_is_text(read, text):
    assert read(text, encoding="utf-8")[0].text == text
