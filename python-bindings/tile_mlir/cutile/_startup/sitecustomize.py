"""Points cuTile Python at another `tileiras`, once it is imported.

cuTile prefers NVIDIA's package to PATH and has no setting for its compiler, so its search is
replaced. Child processes run this file at start-up, perhaps under another interpreter, so it
imports nothing of tile_mlir.
"""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

VARIABLE = "TILE_TILEIRAS"
_MODULE = "cuda.tile._compile"


def _patch(module: Any, tileiras: str) -> None:
    if not hasattr(module, "_CompilerBinary") or not hasattr(
        module, "_find_compiler_bin"
    ):
        raise ImportError(
            "Tile cannot choose the compiler of this version of cuda-tile; it knows 1.6 to 1.9"
        )

    @functools.lru_cache(maxsize=None)  # noqa: UP033 (any Python 3 may run this)
    def find_compiler() -> Any:
        paths = (os.environ.get(name, "") for name in ("PATH", "LD_LIBRARY_PATH"))
        return module._CompilerBinary(tileiras, *paths, pass_cuda_home_var=True)

    module._find_compiler_bin = find_compiler
    # cuTile remembers the last compiler's `--version`, which keys its disk cache, and the
    # bytecode version that it read.
    for value in vars(module).values():
        if getattr(value, "__module__", None) == _MODULE and hasattr(
            value, "cache_clear"
        ):
            value.cache_clear()


class _PatchOnImport:
    def __init__(self, tileiras: str) -> None:
        self.tileiras = tileiras

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != _MODULE:
            return None
        # The loader is the one that the finders after this one would give.
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec: Any = next(
            filter(None, (each.find_spec(name, path) for each in later)), None
        )
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: Any) -> None:
            execute(module)
            if module.__name__ == _MODULE:
                _patch(module, self.tileiras)

        spec.loader.exec_module = execute_and_patch
        return spec  # type: ignore[no-any-return]


def redirect(tileiras: str) -> None:
    # By name, since a child has this class from start-up and again from tile_mlir.
    sys.meta_path[:] = [
        _PatchOnImport(tileiras),
        *(
            each
            for each in sys.meta_path
            if type(each).__name__ != _PatchOnImport.__name__
        ),
    ]
    if _MODULE in sys.modules:
        _patch(sys.modules[_MODULE], tileiras)


def _run_hidden_sitecustomize() -> None:
    """Runs the module of this name that Python would have found instead."""
    here = os.path.dirname(os.path.abspath(__file__))
    later = sys.path[[os.path.abspath(each) for each in sys.path].index(here) + 1 :]
    spec = importlib.machinery.PathFinder.find_spec(__name__, later)
    if spec and spec.loader:
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    if VARIABLE in os.environ:
        redirect(os.environ[VARIABLE])
    _run_hidden_sitecustomize()
