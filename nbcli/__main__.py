"""The `nbcli` program."""

import gc
import os
import signal
import sys

_STOPS = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}


def main() -> None:
    # Before any import that takes time: until now, a signal ends the process where it stands.
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    from nbcli.cli import signals
    from nbcli.cli.process_setup import prepare_process

    carries_mail = sys.argv[1:2] == ["filter"] and not os.isatty(0)
    try:
        signals.answer(_STOPS, at_once=not carries_mail)
        prepare_process()
        from nbcli.cli.main import run

        code = run(sys.argv[1:])
    except KeyboardInterrupt as stop:  # during the imports, or a second one during the clean-up
        code = signals.exit_code(stop)
    if carries_mail:  # Python drops its handlers on the way out
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    gc.freeze()  # or Python would search every module for cycles on its way out
    sys.exit(code)


if __name__ == "__main__":
    main()
