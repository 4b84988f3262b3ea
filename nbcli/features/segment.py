"""Chinese word segmentation."""

import warnings
from collections.abc import Callable, Iterable
from functools import lru_cache


@lru_cache(2)
def segmenter(user_dict: tuple[str, ...]) -> Callable[[str], Iterable[str]]:
    """A function from text to its words. rjieba is jieba in Rust: the same words, faster."""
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
