"""The `nbcli` program."""

import sys

from nbcli.cli.exits import Exit
from nbcli.cli.process import prepare_process


def main() -> None:
    try:
        prepare_process()
        from nbcli.cli.main import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:  # during the imports, or a second one during the clean-up
        sys.exit(Exit.INTERRUPTED)


if __name__ == "__main__":
    main()
