"""The process around the command line."""

import gc
import os
import signal
import sys

from graphstat.cli.streams import reopen_standard_streams


def main() -> None:
    # A closed pipe or Ctrl-C ends the process at once and quietly, as it does other Unix tools.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    reopen_standard_streams()
    # A graph is millions of objects that all live to the end: neither search them for cycles nor free them.
    gc.disable()
    from graphstat.cli.main import run

    code = run(sys.argv[1:])
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    main()
