"""Seeded data for the benchmark."""

import random
from collections.abc import Iterator
from itertools import accumulate, product
from pathlib import Path

LABELS = ("ham", "spam")
_VOCABULARY = 200_000


def generated(count: int, words: int, seed: int) -> Iterator[tuple[str, str]]:
    """(label, text), from invented words with Zipf's frequencies, tilted a little by class."""
    chance = random.Random(0)
    syllables = [a + b for a, b in product("bcdfghklmnprstvw", "aeiou")]
    vocabulary = [
        "".join(chance.choices(syllables, k=1 + len(str(rank)) // 2)) for rank in range(_VOCABULARY)
    ]
    weights = {
        label: list(
            accumulate(chance.uniform(0.4, 1.6) / (rank + 2) for rank in range(_VOCABULARY))
        )
        for label in LABELS
    }
    chance.seed(seed)
    for _ in range(count):
        label, length = chance.choice(LABELS), chance.randint(words // 2, words * 3 // 2)
        yield label, " ".join(chance.choices(vocabulary, cum_weights=weights[label], k=length))


def write_table(path: Path, count: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.write("label\ttext\n")
        file.writelines(f"{label}\t{text}\n" for label, text in generated(count, 20, seed=1))
    return path


def write_mail(folder: Path, count: int) -> Path:
    for label in LABELS:
        (folder / label).mkdir(parents=True)
    for number, (label, text) in enumerate(generated(count, 400, seed=2)):
        sender, subject = text.split()[0], text[-40:]
        header = f"From: {sender}@example.org\nTo: inbox@example.org\nSubject: {subject}\n"
        (folder / label / f"{number}.eml").write_text(f"{header}\n{text}\n")
    return folder


def write_lines(path: Path, texts: list[str], count: int) -> Path:
    """The texts' words in new orders, so that lines do not repeat."""
    chance = random.Random(3)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            words = texts[number % len(texts)].split()
            chance.shuffle(words)
            file.write(" ".join(words) + "\n")
    return path
