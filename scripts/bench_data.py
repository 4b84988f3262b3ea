"""Seeded data for the benchmark."""

import csv
import random
from collections.abc import Iterator
from email.message import EmailMessage
from itertools import accumulate, product
from pathlib import Path

LABELS = ("ham", "spam")
_VOCABULARY = 200_000
_STYLED_PAGE = """<!doctype html><html><head><style>
body {{margin:0; background:#fff; font-family:'Gill Sans', sans-serif}}
.preview {{display:none; max-height:0; overflow:hidden}}
{rules}@media (max-width:600px) {{.wide {{width:100% !important; padding:{size}px}}}}
</style></head><body><div class="preview">{preview}</div>{rows}</body></html>"""
_STYLED_ROW = """
<!--[if mso]><table width="600"><tr><td><![endif]-->
<table class="part{n} wide" role="presentation" cellpadding="0" style="margin:0 auto; width:600px">
  <tr><td><img src="https://example.org/{n}.png" alt="Picture {n}" style="display:block"></td></tr>
  <tr><td style="padding:{size}px 0; font-size:16px; text-align:left"><p>{text}</p></td></tr>
  <tr><td><table><tr><td bgcolor="{accent}" style="border-radius:4px; padding:{size}px">
    <a href="https://example.org/{n}" style="color:#fff; text-decoration:none">Read on</a>
  </td></tr></table></td></tr>
</table>
<!--[if mso]></td></tr></table><![endif]-->"""


def generated(count: int, words: int, seed: int) -> Iterator[tuple[str, str]]:
    """Yields labels and texts of invented words with Zipf's frequencies, tilted by class."""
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


def write_styled_mail(folder: Path, count: int) -> Path:
    """Writes newsletters of nested tables, each with its own colours and sizes."""
    folder.mkdir()
    chance = random.Random(4)
    for number, (_, text) in enumerate(generated(count, 200, seed=4)):
        words, size = text.split(), chance.randint(12, 400)
        ink, accent = (f"#{chance.randrange(1 << 23):06x}" for _ in range(2))
        rules = "".join(
            f".part{n} td, .part{n} a {{color:{ink}; padding:{size + n}px; line-height:1.4}}\n"
            for n in range(40)
        )
        rows = "".join(
            _STYLED_ROW.format(n=n, size=size + n, accent=accent, text=" ".join(words[n::10]))
            for n in range(10)
        )
        message = EmailMessage()
        message["From"], message["Subject"] = f"{words[0]}@example.org", text[-40:]
        message.set_content(text)
        page = _STYLED_PAGE.format(rules=rules, rows=rows, size=size, preview=text[:80])
        message.add_alternative(page, subtype="html", cte="quoted-printable")
        (folder / f"{number}.eml").write_bytes(bytes(message))
    return folder


def write_lines(path: Path, texts: list[str], count: int) -> Path:
    """Writes the texts' words in new orders, so that lines do not repeat."""
    chance = random.Random(3)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            words = texts[number % len(texts)].split()
            chance.shuffle(words)
            file.write(" ".join(words) + "\n")
    return path


def write_export(path: Path, table: Path, count: int) -> Path:
    """Writes different rows from a table's texts, with an id and a date. 200 have their label."""
    chance = random.Random(5)
    lines = table.read_text("utf-8").strip().split("\n")[1:]
    chance.shuffle(lines)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["ticket", "created", "message", "label"])
        for number in range(count):
            label, text = lines[number % len(lines)].split("\t", 1)
            if number >= len(lines):
                text = " ".join(chance.sample(text.split(), len(text.split())))
            day = f"2026-{1 + number % 12:02}-05"
            writer.writerow([number, day, text, label if number < 200 else ""])
    return path
