"""The command, inside Python, with pyarrow and fsspec. The plain one hands over to this."""

import os
import signal
import sys

from . import _fsspec, _native, _tables


def main() -> None:
    if sys.argv[1:2] == ["doctor"]:  # which starts its own executable for each check
        sys.exit("pinfeed: run this one as `pinfeed doctor`")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _tables.register()
    _fsspec.register()
    # The command has flushed its streams, and its watchdog's thread is still running.
    os._exit(_native.run_program(tuple(map(os.fsencode, sys.argv))))


if __name__ == "__main__":
    main()
