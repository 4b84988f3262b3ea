"""The `nbcli` program."""

import sys

from nbcli.cli.main import run
from nbcli.cli.process import prepare_process


def main() -> None:
    prepare_process()
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
