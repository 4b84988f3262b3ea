"""Times `nbcli serve` through spamc, beside bogofilter, and watches its memory over many mails."""

import argparse
import random
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from bench import NBCLI, Command, report, seconds
from bench_data import write_mail


def milliseconds_each(command: Command, mails: Sequence[bytes]) -> float:
    started = time.perf_counter()
    for mail in mails:
        assert subprocess.run(command, input=mail, capture_output=True).stdout
    return (time.perf_counter() - started) * 1000 / len(mails)


def time_per_mail(folder: Path, mails: Sequence[bytes], work: Path) -> None:
    commands: list[Command] = [["spamc", "-x", "-s", "64000000", "-U", work / "socket"]]
    if shutil.which("bogofilter"):
        peer: Command = ["bogofilter", "-C", "-d", work]
        for flag, label in ("-s", "spam"), ("-n", "ham"):
            seconds([*peer, flag, "-B", *(folder / label).iterdir()], 1)
        commands.append([*peer, "-p"])
    rounds = [[milliseconds_each(command, mails) for command in commands] for _ in range(3)]
    ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
    report("one mail, through spamc", ours, "bogofilter -p", theirs[0] if theirs else None, "ms")


def memory(mails: Sequence[bytes], count: int, server: int, work: Path) -> None:
    """Each mail is a real one with a new sender, subject, word and style, and one in 20 is
    explained."""
    pick = random.Random(0)
    for number in range(1, count + 1):
        word = b"%x" % pick.getrandbits(64)
        header, _, body = pick.choice(mails).partition(b"\n\n")
        header = header.replace(b"\nSubject:", b"\nSubject: " + word).replace(b"@", b"@" + word)
        mail = b"%s\n\n<b style='top:%dpx'>%s</b>\n%s" % (header, number, word, body)
        command = b"PROCESS" if number % 20 else b"REPORT"
        with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as reply:
            client.connect(str(work / "socket"))
            client.sendall(b"%s SPAMC/1.5\r\nContent-length: %d\r\n\r\n" % (command, len(mail)))
            client.sendall(mail)
            assert reply.read().startswith(b"SPAMD/1.1 0 ")
        if number % max(count // 10, 1) == 0:
            status = Path(f"/proc/{server}/status").read_text()
            kilobytes = int(status.split("VmRSS:")[1].split()[0])
            report(f"memory after {number:,} mails", kilobytes / 1024, unit="MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mail", type=Path, help="a folder of spam/ and ham/, not generated mail")
    parser.add_argument("--count", type=int, default=20_000, help="mails, for the memory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        folder = options.mail or write_mail(work / "mail", 2000)
        mails = [path.read_bytes() for path in sorted(folder.glob("*/*"))]
        seconds([NBCLI, "train", folder, "-m", work / "mail.npz"], 1)
        serve: Command = [NBCLI, "serve", "-m", work / "mail.npz", "--socket", work / "socket"]
        with subprocess.Popen(serve) as server:
            try:
                while server.poll() is None and not (work / "socket").exists():
                    time.sleep(0.1)
                if shutil.which("spamc"):
                    time_per_mail(folder, mails[:: len(mails) // 300 or 1], work)
                memory(mails, options.count, server.pid, work)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
