"""Draws the manual's pictures: `nbcli explain` on two mails and a text, and `nbcli label`."""

import csv
import os
import pty
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from nbcli.labelling.pool import DocumentPool, label_row
from nbcli.labelling.session import LabellingSession
from nbcli.render.label_screen import PROMPT, LabelScreen, shaded_document
from nbcli.sheets.label_sheet import LabelSheet
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.training.requested_settings import request_of

ROOT = Path(__file__).parents[1]
NBCLI = [sys.executable, "-m", "nbcli"]
PICTURES = {
    "waterfall.svg": ["--highlight", "--top", "6", "sample_data/mail/spam/prize.eml"],
    "waterfall-zh.svg": ["--highlight", "--top", "6", "sample_data/mail/spam/invoice-gbk.eml"],
    "waterfall-words.svg": [
        "--text",
        "URGENT: verify your card before lunch to claim a £500 prize",
    ],
}
ANSWERS = 82  # given before the picture of `label` is taken
# rich's own frame loads a font from the network.
FRAME = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, "DejaVu Sans Mono", Consolas, monospace; }}
.{unique_id}-title {{ font: bold 18px sans-serif; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def in_terminal(command: list[str]) -> str:
    """Returns what the command writes to a terminal, with its colours."""
    screen, terminal = pty.openpty()
    looks = {"COLUMNS": "80", "TERM": "xterm-256color", "COLORTERM": "truecolor"}
    with subprocess.Popen(command, stdout=terminal, env=os.environ | looks, cwd=ROOT):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux reports the end of a terminal's output
            while block := os.read(screen, 4096):
                shown += block
    return shown.decode().replace("\r\n", "\n")


def label_screen(folder: str) -> Text:
    """Returns the screen of `label` part way through the sample tickets."""
    with open(ROOT / "sample_data/tickets.csv", encoding="utf-8", newline="") as file:
        truth = {row["text"]: row["label"] for row in csv.DictReader(file)}
    tickets = (Document(f"tickets.csv:{line}", text) for line, text in enumerate(truth, 2))
    sheet = LabelSheet(f"{folder}/sorted.xlsx")
    pool = DocumentPool(Corpus(tickets), label_row, [], {})
    pool.settle(request_of({}), sheet.path)
    session = LabellingSession(pool, sheet, [])
    while question := session.question:
        label = truth[question.document.text]
        if session.labelled >= ANSWERS and next(iter(question.chances)) == label:
            break
        session.answer(label)
        session.refit()
    session.measure()
    screen = LabelScreen(session)
    assert session.question
    screen.document = shaded_document(session.question)
    above, below = screen.lines(80, 18)
    return Text("\n").join([*above, Text.assemble((PROMPT, "bold"), "▏"), *below])


def save(shown: Text, name: str, title: str) -> None:
    console = Console(record=True, width=80)
    console.print(shown)
    (ROOT / "docs" / name).write_text(console.export_svg(title=title, code_format=FRAME), "utf-8")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = f"{folder}/spam.npz"
        subprocess.run(
            [*NBCLI, "train", ROOT / "sample_data/messages.csv", "-m", model], check=True
        )
        for name, arguments in PICTURES.items():
            shown = in_terminal([*NBCLI, "explain", "-m", model, *arguments])
            # rich sizes a run of text by its characters, so a wide one gets an invisible twin.
            shown = "".join(each + "\u200b" if cell_len(each) == 2 else each for each in shown)
            save(Text.from_ansi(shown.partition("\n")[2].rstrip()), name, "nbcli explain")
        save(label_screen(folder), "label.svg", "nbcli sort tickets.csv -o sorted.xlsx")


if __name__ == "__main__":
    main()
