"""python -m tile_mlir doctor"""

import argparse
import sys

from . import _doctor


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tile_mlir")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    commands.add_parser(
        "doctor", help="name the compiler, ptxas, driver and GPU in use"
    )
    parser.parse_args()
    return 0 if _doctor.report() else 1


if __name__ == "__main__":
    sys.exit(main())
