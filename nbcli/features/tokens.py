r"""Cuts a batch of texts into tokens, with jieba's segmenter for Chinese.

Outside Chinese, a token is what the regex `[^\W_]+|\S` matches, with combining marks kept on
their letter. Characters are classed by that regex once, and the batch is then cut as an array.
"""

import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np

from nbcli.features import keys
from nbcli.features.normalise import normalise
from nbcli.lazy import lazy
from nbcli.settings import TOKENIZERS


@lru_cache(2)
def segmenter(user_dict: tuple[str, ...]) -> Callable[[str], Iterable[str]]:
    """Returns a function from text to its words. rjieba is jieba in Rust, and faster."""
    if not user_dict:
        import rjieba

        return lambda text: rjieba.cut(text, True)
    return jieba_segmenter(user_dict)


def jieba_segmenter(user_dict: tuple[str, ...]) -> Callable[[str], Iterable[str]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba

    # Its own start-up logs to standard error and trusts a cache in the shared temporary folder.
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    for line in user_dict:
        word, *rest = line.split()
        frequency = int(rest[0]) if rest and rest[0].isdecimal() else None
        # A frequency of 0 would also change every other jieba tokenizer in the process.
        tokenizer.add_word(word, None if frequency is None else max(frequency, 1))
    cut: Callable[[str], Iterable[str]] = tokenizer.cut
    return cut


# Kinds of character. Those from _HIRAGANA on are written without spaces, and those from _SYMBOL
# on never join their neighbour unless a rule below says so.
_UNSEEN, _SPACE, _LETTER, _MARK, _HIRAGANA, _KATAKANA = range(6)
_THAI, _THAI_LEADER, _RARE_HAN, _HAN, _SYMBOL = range(6, 11)
_PATTERNS = (
    (_SPACE, "[\\s\x00-\x1f\x7f-\x9f\ud800-\udfff]"),
    (_HAN, "[\u4e00-\u9fd5]"),
    (_RARE_HAN, "[\u3400-\u4dbf\u9fd6-\u9fff\uf900-\ufaff\U00020000-\U000323af]"),
    (_HIRAGANA, "[\u3041-\u309f]"),
    (_KATAKANA, "[\u30a1-\u30fa\u30fc-\u30ff]"),
    (_THAI_LEADER, "[\u0e40-\u0e44\u0ec0-\u0ec4]"),  # vowels written before their consonant
    (_MARK, "[\u0e30\u0e32\u0eb0\u0eb2]"),  # and after it
    (_THAI, "[\u0e01-\u0e2e\u0e81-\u0eae\u1000-\u102a\u1780-\u17b3]"),  # Lao, Burmese, Khmer too
    (_LETTER, r"[^\W_]"),
)
_LONGEST_HAN_RUN = 500  # jieba is quadratic on long unknown runs
_kinds = np.zeros(0x110000, np.uint8)


def _kind_of(character: str) -> int:
    if unicodedata.category(character).startswith("M"):
        return _MARK
    if character.isascii():
        return _LETTER if character.isalnum() else _SYMBOL if "!" <= character <= "~" else _SPACE
    return next((kind for kind, pattern in _PATTERNS if re.match(pattern, character)), _SYMBOL)


def is_han(word: str) -> bool:
    """Returns whether the segmenter would be given the word whole."""
    return all(_kind_of(character) == _HAN for character in word)


def _kinds_of(codes: np.ndarray) -> np.ndarray:
    kinds = _kinds.take(codes)
    if not kinds.all():
        for code in np.flatnonzero(np.bincount(codes[kinds == _UNSEEN])).tolist():
            _kinds[code] = _kind_of(chr(code))
        kinds = _kinds.take(codes)
    return kinds


class Tokens:
    """The tokens of some texts, as spans of `text`: the normalised texts joined by spaces.

    `starts`, `ends`, `keys`, `origins` (which text) and `rows` (which document) have one entry per
    token. A text's `prefix`, such as "subject:", is part of the keys and names of its tokens.
    """

    def __init__(
        self,
        texts: Sequence[str],
        stop_keys: np.ndarray | None = None,
        user_dict: tuple[str, ...] = (),
        rows: np.ndarray | None = None,
        prefixes: Sequence[str] | None = None,
        tokenizer: int = TOKENIZERS[-1],
    ) -> None:
        normalised = [
            text.lower() if text.isascii() else normalise(text, tokenizer) for text in texts
        ]
        self.text = " ".join(["", *normalised, ""])
        self.codes = keys.code_points(self.text)
        self.kinds = _kinds_of(self.codes)
        self.spans = keys.Spans(self.codes)
        self.written, self.prefixes, self.tokenizer = texts, prefixes, tokenizer

        cuts = self._cuts(user_dict)
        visible = self.kinds != _SPACE
        self.starts = np.flatnonzero(cuts & visible)
        self.ends = np.flatnonzero(cuts[1:] & visible[:-1]) + 1
        self.keys = self.spans.keys(self.starts, self.ends)
        if stop_keys is not None:
            kept = ~np.isin(self.keys, stop_keys)
            self.starts, self.ends, self.keys = self.starts[kept], self.ends[kept], self.keys[kept]

        sizes = keys.lengths_of(normalised) + 1
        text_ends = np.cumsum(sizes)
        self.text_starts = text_ends - sizes + 1
        per_text = np.diff(np.searchsorted(self.starts, text_ends), prepend=0)
        self.origins = np.repeat(np.arange(len(texts), dtype=np.int32), per_text)
        self.rows = self.origins if rows is None else rows.astype(np.int32)[self.origins]
        if prefixes is not None:
            self.keys = keys.prefixed(prefixes, self.origins, self.keys)

    def __len__(self) -> int:
        return len(self.keys)

    def names(self, indices: np.ndarray | slice = slice(None)) -> list[str]:
        spans = zip(self.starts[indices].tolist(), self.ends[indices].tolist(), strict=True)
        words = [self.text[start:end] for start, end in spans]
        if self.prefixes is None:
            return words
        origins = self.origins[indices].tolist()
        return [self.prefixes[origin] + word for origin, word in zip(origins, words, strict=True)]

    @lazy
    def first_kinds(self) -> np.ndarray:
        return self.kinds.take(self.starts)

    def are_words(self) -> np.ndarray:
        return self.first_kinds != _SYMBOL

    def are_han(self) -> np.ndarray:
        return (self.first_kinds == _HAN) | (self.first_kinds == _RARE_HAN)

    def are_unspaced(self) -> np.ndarray:
        """Returns (tokens,): whether each is in a script that puts no spaces between words."""
        return (self.first_kinds >= _HIRAGANA) & (self.first_kinds <= _HAN)

    def _cuts(self, user_dict: tuple[str, ...]) -> np.ndarray:
        """Returns (characters,): whether a token may start or end just before each."""
        kinds = self.kinds
        marks = np.zeros(0, np.int64)
        if self.codes.itemsize > 1:
            marks = np.flatnonzero(kinds == _MARK)
            bases = np.maximum.accumulate(np.where(np.diff(marks, prepend=-1) > 1, marks - 1, 0))
            kinds[marks] = np.where(kinds[bases] == _SPACE, _LETTER, kinds[bases])
            marks = marks[kinds[marks - 1] != _SPACE]
        cuts = kinds >= _THAI
        cuts[1:] |= kinds[1:] != kinds[:-1]
        # An apostrophe between letters is part of the word.
        quotes = np.flatnonzero(self.codes == ord("'"))
        quotes = quotes[(kinds[quotes - 1] == _LETTER) & (kinds[quotes + 1] == _LETTER)]
        cuts[quotes] = cuts[quotes + 1] = False
        if self.codes.itemsize > 1:
            cuts[1:] &= (kinds[:-1] != _THAI_LEADER) | (kinds[1:] != _THAI)
            self._cut_chinese(cuts, user_dict)
            cuts[marks] = False
        return cuts

    def _cut_chinese(self, cuts: np.ndarray, user_dict: tuple[str, ...]) -> None:
        han = np.flatnonzero((self.codes >= 0x4E00) & (self.codes <= 0x9FD5))
        if not len(han):
            return
        index = np.arange(len(han))
        run_starts = np.maximum.accumulate(np.where(np.diff(han, prepend=-1) > 1, index, 0))
        breaks = np.flatnonzero((index - run_starts) % _LONGEST_HAN_RUN == 0)
        runs = np.insert(self.codes[han], breaks, ord(" ")).tobytes().decode("utf-32-le")
        lengths = keys.lengths_of([word for word in segmenter(user_dict)(runs) if word != " "])
        cuts[han] = False
        cuts[han[np.cumsum(lengths) - lengths]] = True
