"""Draws the manual's pictures: what `nbcli explain` shows for two mails and a short text."""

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
    screen, terminal = pty.openpty()
    looks = {"COLUMNS": "80", "TERM": "xterm-256color", "COLORTERM": "truecolor"}
    with subprocess.Popen(command, stdout=terminal, env=os.environ | looks, cwd=ROOT):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux reports the end of a terminal's output
            while block := os.read(screen, 4096):
                shown += block
    return shown.decode().replace("\r\n", "\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = f"{folder}/spam.npz"
        subprocess.run(
            [*NBCLI, "train", ROOT / "sample_data/messages.csv", "-m", model], check=True
        )
        for name, arguments in PICTURES.items():
            shown = in_terminal([*NBCLI, "explain", "-m", model, *arguments])
            # rich sizes a run of text by its characters, so a wide one gets an invisible twin.
            shown = "".join(each + "\u200b" * (cell_len(each) == 2) for each in shown)
            console = Console(record=True, width=80)
            console.print(Text.from_ansi(shown.partition("\n")[2].rstrip()))
            picture = console.export_svg(title="nbcli explain", code_format=FRAME)
            (ROOT / "docs" / name).write_text(picture, "utf-8")


if __name__ == "__main__":
    main()
