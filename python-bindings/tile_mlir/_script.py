"""Runs a program as `python` would, for `python -m tile_mlir.cutile` and its like."""

import builtins
import os
import pkgutil
import runpy
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import ModuleType


def run(door: str, usage: str, words: list[str], install: Callable[[], None]) -> None:
    """`words` are `SCRIPT` or `-m MODULE`, and its arguments."""
    if words[:1] in (["-h"], ["--help"]):
        print(usage, end="")
        return
    is_module = words[:1] == ["-m"]
    words = words[is_module:]
    if not words or words[0].startswith("-"):
        sys.exit(usage.strip())
    if not is_module and not os.path.exists(words[0]):
        sys.exit(f"{door}: there is no file {words[0]!r}")

    install()
    sys.argv = words
    # The public functions of runpy change `sys.argv[0]`, and take `__main__` away when its last
    # line has run, while exit handlers and the queues of worker pools still pickle from it.
    run_module_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
    program = sys.modules["__main__"] = ModuleType("__main__")
    vars(program)["__builtins__"] = builtins
    if is_module:
        run_module_as_main(words[0])
        return
    # `-m` put the current folder where `python SCRIPT` puts the script's.
    if not sys.flags.safe_path:
        del sys.path[0]
    path = os.path.abspath(words[0])
    if pkgutil.get_importer(path):
        sys.path.insert(0, path)
        run_module_as_main("__main__", alter_argv=False)
        return
    if not sys.flags.safe_path:
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    loader = SourceFileLoader("__main__", path)
    program.__file__, program.__loader__ = path, loader
    exec(loader.source_to_code(loader.get_data(path), path), vars(program))  # noqa: S102
