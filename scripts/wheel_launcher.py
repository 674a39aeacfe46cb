"""What the wheel's commands run. It is outside tile_mlir, so that they need not import that."""

import os
import signal
import sys


def main() -> None:
    name = os.path.basename(os.path.realpath(sys.argv[0]))
    program = os.path.join(os.path.dirname(__file__), "tile_mlir/bin", name)
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [name, *sys.argv[1:]])
