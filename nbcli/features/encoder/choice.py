"""The encoder that was asked for, or the one that suits some training text."""

import re
from collections.abc import Sequence

from nbcli.features.encoder.encoder import load
from nbcli.features.encoder.hub import lasting_name
from nbcli.features.wordlists import stop_words
from nbcli.sources.corpus import Corpus

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SAMPLE = 1_000  # documents
_OPENING = 1_000  # characters
_STRAYS = 0.05  # the share of texts in other scripts that English mail has anyway
_LEAST_ENGLISH = 0.2  # stop words make a quarter or more of English, and less than this of others


def encoder_settings(asked: str | None, corpus: Corpus) -> dict[str, str]:
    if asked is None:
        name = encoder_for([f"{each.subject} {each.text}" for each in corpus.sample(_SAMPLE)])
    else:
        name = lasting_name(asked)
    return {"encoder": name, "encoder_fingerprint": load(name).fingerprint}


def encoder_for(texts: Sequence[str]) -> str:
    """The English one is a fifth of the size and twice as fast, but knows no other language."""
    words = [re.findall(r"[^\W\d_]+", text[:_OPENING].lower()) for text in texts]
    letters = list(map("".join, words))
    foreign = sum(len(each.encode("ascii", "ignore")) < 0.8 * len(each) for each in letters)
    common = set(stop_words("english"))
    english = sum(word in common for each in words for word in each)
    suits = foreign <= _STRAYS * len(texts) and english >= _LEAST_ENGLISH * sum(map(len, words))
    return ENGLISH if suits else MULTILINGUAL
