"""Times whole nbcli processes, beside bogofilter and fastText where those are installed."""

import argparse
import csv
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from bench_data import write_export, write_lines, write_mail, write_styled_mail, write_table

NBCLI = Path(sys.executable).with_name("nbcli")
Command = Sequence[str | Path]
_ENCODER_ALONE = """
import sys
from nbcli.cli.process_setup import keep_freed_memory, prepare_process
prepare_process(), keep_freed_memory()
from nbcli.features.encoder.encoder import load
load(sys.argv[1]).embed(open(sys.argv[2], encoding="utf-8").readlines())
"""


def seconds(command: Command, runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        times.append(time.perf_counter() - started)
        if done.returncode > (2 if command[0] == "bogofilter" else 0):
            sys.exit(f"{command[0]} failed: {done.stderr.decode(errors='replace')}")
    return statistics.median(times)


def cpu_seconds(command: Command) -> float:
    """Returns the least CPU time of three runs."""
    spent = [sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])]
    for _ in range(3):
        seconds(command, 1)
        spent.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    return min(after - before for before, after in pairwise(spent))


def megabytes(command: Command) -> float:
    """Returns the peak memory of a process and its workers, sampled from Linux's /proc."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, sum(_kilobytes(str(process.pid))))
            time.sleep(0.02)
    return peak / 1024


def _kilobytes(process: str) -> Iterator[int]:
    with suppress(OSError, IndexError):  # it ended meanwhile
        yield int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        for child in Path(f"/proc/{process}/task/{process}/children").read_text().split():
            yield from _kilobytes(child)


def report(
    job: str, ours: float, peer: str = "", theirs: float | None = None, unit: str = "s"
) -> None:
    beside = f"  {peer} {theirs:.2f} {unit}, ratio {ours / theirs:.2f}" if theirs else ""
    print(f"{job:38}{ours:9.2f} {unit:2}{beside}", flush=True)


def mail_jobs(folder: Path, work: Path) -> None:
    model, mails = work / "mail.npz", sorted(folder.glob("*/*"))
    styled = sorted(write_styled_mail(work / "styled", len(mails) // 2).iterdir())
    train = score = score_styled = None
    if shutil.which("bogofilter"):
        peer: Command = ["bogofilter", "-C", "-d", work]
        sides = ("-s", "spam"), ("-n", "ham")
        train = sum(
            seconds([*peer, flag, "-B", *(folder / label).iterdir()], 1) for flag, label in sides
        )
        score = seconds([*peer, "-T", "-B", *mails * 5])
        score_styled = seconds([*peer, "-T", "-B", *styled])
    ours = seconds([NBCLI, "train", folder, "-m", model])
    report(f"train and tune on {len(mails):,} mails", ours, "bogofilter", train)
    predict: Command = [NBCLI, "predict", "-m", model]
    report("  cross-validate them", seconds([NBCLI, "evaluate", folder], 1), "training", ours)
    batch: Command = [*predict, *[folder] * 5]
    report(f"score {5 * len(mails):,} mails", seconds(batch), "bogofilter", score)
    report("  on one core", seconds([*batch, "--jobs", "1"]), "bogofilter", score)
    ours = seconds([*predict, work / "styled", "--jobs", "1"])
    report(f"score {len(styled):,} styled mails, one core", ours, "bogofilter", score_styled)
    imports = seconds([sys.executable, "-c", "import numpy, click"], 15)
    report("score one mail, cold", seconds([*predict, mails[-1]], 15), "numpy and click", imports)


def line_jobs(table: Path, count: int, work: Path) -> None:
    rows = [line.split("\t", 1) for line in table.read_text("utf-8").strip().split("\n")[1:]]
    random.Random(0).shuffle(rows)
    texts = [text for _, text in rows]
    large = write_lines(work / "large.txt", texts, count)
    small = write_lines(work / "small.txt", texts, count // 10)
    theirs = None
    if shutil.which("fasttext"):
        labelled = work / "fasttext.txt"
        labelled.write_text("".join(f"__label__{label} {text}\n" for label, text in rows), "utf-8")
        options = "-wordNgrams", "2", "-bucket", "200000", "-epoch", "25"
        seconds(
            ["fasttext", "supervised", "-input", labelled, "-output", work / "peer", *options], 1
        )
        theirs = seconds(["fasttext", "predict-prob", work / "peer.bin", large])
    seconds([NBCLI, "train", table, "-m", work / "lines.npz"], 1)
    predict: Command = [NBCLI, "predict", "-m", work / "lines.npz", "--lines"]
    ours = seconds([*predict, large])
    report(f"score {count:,} lines", ours, "fastText", theirs)
    report("  on one core", seconds([*predict, large, "--jobs", "1"]), "fastText", theirs)
    tenth = seconds([*predict, small])
    report("  time", ours, "a tenth of the lines", tenth)
    memory = megabytes([*predict, large]), megabytes([*predict, small])
    report("  memory", memory[0], "a tenth of the lines", memory[1], "MB")
    reasons = seconds([*predict, small, "--reasons", "3"])
    report(f"score {count // 10:,} lines with reasons", reasons, "without", tenth)


def meaning_jobs(table: Path, count: int, work: Path) -> None:
    header, *rows = table.read_text("utf-8").strip().split("\n")
    random.Random(0).shuffle(rows)
    few, model = work / "few.tsv", work / "meaning.npz"
    few.write_text("\n".join([header, *rows[:200]]), "utf-8")
    train: Command = [NBCLI, "train", few, "-m", model, "--meaning", "--format", "json"]
    if (trained := subprocess.run(train, stdout=subprocess.PIPE)).returncode:
        return  # it has said that the extra or the hub is missing
    encoder = json.loads(trained.stdout)["settings"]["encoder"]
    lines = write_lines(work / "texts.txt", [row.split("\t", 1)[1] for row in rows], count)
    predict: Command = [NBCLI, "predict", "-m", model, "--jobs", "1"]
    ours = cpu_seconds([*predict, "--lines", lines])
    alone = cpu_seconds([sys.executable, "-c", _ENCODER_ALONE, encoder, lines])
    report(f"score {count:,} lines by meaning, CPU", ours, "the encoder alone", alone)
    report("  texts per second", count / ours, unit="")
    report("  one text, cold", cpu_seconds([*predict, "--text", "hello"]))


def labelling_jobs(table: Path, work: Path) -> None:
    lines = table.read_text("utf-8").strip().split("\n")[1:]
    random.Random(0).shuffle(lines)
    rows = [line.split("\t", 1) for line in lines[:3000]]
    texts, sheet = work / "unlabelled.tsv", work / "labels.csv"
    texts.write_text("".join(f"{text}\n" for _, text in [("", "text"), *rows]), "utf-8")
    with sheet.open("w", encoding="utf-8", newline="") as file:
        answers = ([*row, "random"] for row in rows[:200])
        csv.writer(file).writerows([["label", "text", "picked"], *answers])
    train: Command = [NBCLI, "train", sheet, "--unlabelled", texts, "-m", work / "guessed.npz"]
    report(f"train with {len(rows):,} unlabelled, one core", seconds([*train, "--jobs", "1"]))
    report(
        "  a round of label --next", seconds([NBCLI, "label", texts, "-o", sheet, "--next", "20"])
    )


def sorting_jobs(table: Path, count: int, work: Path) -> None:
    """Times a usual round: a workbook comes back, and 200 rows have an answer."""
    for size in (min(3_000, count), count):
        source = write_export(work / f"export{size}.csv", table, size)
        sort: Command = [NBCLI, "sort", source, "-o", work / f"sorted{size}.xlsx"]
        seconds(sort, 1)
        report(f"sort {size:,} rows into a workbook", seconds(sort, 1))
        report("  memory", megabytes(sort), unit="MB")


def large_training(count: int, work: Path) -> None:
    train: Command = [
        NBCLI,
        "train",
        write_table(work / "large.tsv", count),
        "-m",
        work / "large.npz",
    ]
    report(f"train on {count:,} short documents", seconds(train, 1))
    report("  memory", megabytes(train), unit="MB")
    report("  model", os.path.getsize(work / "large.npz") / 2**20, unit="MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mail", type=Path, help="a folder of spam/ and ham/, not generated mail")
    parser.add_argument("--table", type=Path, help="a TSV of label and text, under a header")
    parser.add_argument(
        "--size", type=int, default=1_000_000, help="lines, and documents to train on"
    )
    parser.add_argument("--meaning", action="store_true", help="time only train --meaning's model")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        table = options.table or write_table(work / "table.tsv", 10_000)
        meaning_jobs(table, max(options.size // 500, 20), work)
        if options.meaning:
            return
        mail_jobs(options.mail or write_mail(work / "mail", max(options.size // 250, 20)), work)
        line_jobs(table, options.size, work)
        labelling_jobs(table, work)
        sorting_jobs(table, max(options.size // 10, 300), work)
        large_training(options.size, work)


if __name__ == "__main__":
    main()
