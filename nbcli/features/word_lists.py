"""Stop words and user dictionaries, read into the form that a model stores."""

import os
from collections.abc import Iterable
from typing import Any

from nbcli.errors import InputError, SettingsError
from nbcli.features.normalise import normalise
from nbcli.sources.decoding import decode

# Negations are left out of both lists: they carry the meaning of a review.
_BUILT_IN = {
    "english": """a an and are as at be been but by did do does for from had has have he her him his
        i in is it its me my of on or our she so that the their them then there these they this
        those to us was we were which will with would you your""",
    "chinese": """的 地 得 了 着 过 是 在 和 与 及 或 也 都 就 又 而 把 被 从 对 为 以 于 之 其
        这 那 这个 那个 我 你 您 他 她 它 我们 你们 他们 一个 吗 呢 吧 啊 呀 因为 所以 如果 然后""",
}
_ALIASES = {"en": "english", "zh": "chinese"}
WordList = str | os.PathLike[str] | Iterable[str]


def stop_words(given: WordList) -> tuple[str, ...]:
    """Returns the stop words, given them or a comma-separated string of lists and files."""
    if isinstance(given, str | os.PathLike):
        path = os.fspath(given)
        names = [path] if os.path.exists(path) else [name.strip() for name in path.split(",")]
        given = [line for name in names for line in _stop_lines(name)]
    return tuple(sorted({word for entry in _entries(given, "stopwords") for word in entry.split()}))


def _stop_lines(name: str) -> list[str]:
    if built_in := _BUILT_IN.get(_ALIASES.get(name.lower(), name.lower())):
        return [built_in]
    lines = _lines(name, "give --stopwords english, chinese or a file of words")
    return [line.replace(",", " ") if len(line) > 1 else line for line in lines]


def user_dictionary(given: WordList) -> tuple[str, ...]:
    """Returns the lines of a jieba dictionary: a word, and optionally its frequency and tag."""
    if isinstance(given, str | os.PathLike):
        given = _lines(os.fspath(given), "give --user-dict a file with a word on each line")
    return tuple(dict.fromkeys(filter(None, _entries(given, "user_dict"))))


def _entries(given: object, setting: str) -> list[str]:
    lines: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(line, str) for line in lines):
        raise SettingsError(f"{setting} takes the name of a file, or a list of words")
    # Word by word, or single Han characters would close up into one.
    return [" ".join(" ".join(map(normalise, line.split())).split()) for line in lines]


def _lines(path: str, fix: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            text = decode(file.read())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; {fix}") from error
    if text is None:
        raise InputError(f"{path}: is not text in a known encoding; save it as UTF-8")
    return [line.strip() for line in text.splitlines() if not line.startswith("# ")]
