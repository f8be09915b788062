"""The `tilecheck` command, which the package includes."""

import os
import signal
import sys

from tilecheck import _paths


def main() -> None:
    # Python ignores these, and the command and its programs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(_paths.command(), ["tilecheck", *sys.argv[1:]])


if __name__ == "__main__":
    main()
