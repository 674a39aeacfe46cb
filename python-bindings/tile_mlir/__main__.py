"""python -m tile_mlir (doctor | selftest)"""

import argparse
import importlib.util
import re
import sys

from . import _doctor

_DAY = 24 * 60 * 60


def _parse_seconds(text: str) -> float:
    try:
        if 0 <= (seconds := float(text)) <= _DAY:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected 0 to {_DAY} seconds, not {text!r}")


def _parse_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r}: {error}") from None


def _add_selftest_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gpu", type=int, default=0, metavar="N", help="which GPU (default 0)")
    add(
        "--simulate",
        metavar="ARCH",
        help="check small problems in the simulator, with no GPU",
    )
    add(
        "--only",
        type=_parse_pattern,
        default="",
        metavar="REGEX",
        help="run the rows whose 'KERNEL PATH' matches",
    )
    add(
        "--seconds",
        type=_parse_seconds,
        default=2.0,
        metavar="S",
        help="repeat each row for so long, to find races (default 2)",
    )
    add(
        "--limit",
        type=_parse_seconds,
        default=30.0,
        metavar="S",
        help="after so much more, a row counts as hung (default 30)",
    )


def main() -> int | str:
    parser = argparse.ArgumentParser(prog="python -m tile_mlir")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    commands.add_parser(
        "doctor", help="name the compiler, ptxas, driver and GPU in use"
    )
    _add_selftest_options(
        commands.add_parser(
            "selftest", help="check and time kernels on each path of the GPU"
        )
    )
    options = vars(parser.parse_args())
    if options.pop("command") == "doctor":
        return 0 if _doctor.report() else 1
    if not importlib.util.find_spec("numpy"):
        return "selftest: error: it needs NumPy: pip install numpy"
    from . import _selftest

    return _selftest.report(_selftest.Settings(**options))


if __name__ == "__main__":
    sys.exit(main())
