"""Patches cuTile Python and Triton in memory, once they are imported.

Child processes run this file at start-up, perhaps under another interpreter, so loading it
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
    from collections.abc import Callable, Sequence
    from typing import Any

CUTILE = "cuda.tile._compile"

# The variables by which each `install` reaches child processes.
TILEIRAS = "TILE_TILEIRAS"
USES_TRITON = "TILE_TRITON"


def patch_cutile(module: Any) -> None:
    """cuTile prefers NVIDIA's package to PATH and has no setting, so its search is replaced."""
    if not hasattr(module, "_CompilerBinary") or not hasattr(
        module, "_find_compiler_bin"
    ):
        raise ImportError(
            "Tile cannot choose the compiler of this version of cuda-tile; it knows 1.6 to 1.9"
        )

    tileiras = os.environ[TILEIRAS]

    @functools.lru_cache(maxsize=None)  # noqa: UP033 (any Python 3 may run this)
    def find_compiler() -> Any:
        paths = (os.environ.get(name, "") for name in ("PATH", "LD_LIBRARY_PATH"))
        return module._CompilerBinary(tileiras, *paths, pass_cuda_home_var=True)

    module._find_compiler_bin = find_compiler
    # cuTile remembers the last compiler's `--version`, which keys its disk cache, and the
    # bytecode version that it read.
    for value in vars(module).values():
        if getattr(value, "__module__", None) == CUTILE and hasattr(
            value, "cache_clear"
        ):
            value.cache_clear()


def patch_triton(module: Any) -> None:
    try:
        importlib.import_module("tile_mlir.triton._patch").apply()
    except ImportError as error:
        # Raised from `import triton`, it would tell PyTorch that there is no Triton.
        message = f"tile_mlir: {sys.executable} keeps Triton's compiler: {error}"
        if os.environ.get("TILE_TRITON_STRICT", "") not in ("", "0"):
            raise RuntimeError(message) from error
        print(message, file=sys.stderr)


class _PatchOnImport:
    def __init__(self, name: str, patch: Callable[[Any], None]) -> None:
        self.name = name
        self.patch = patch

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != self.name:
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
            if module.__name__ == self.name:
                self.patch(module)

        spec.loader.exec_module = execute_and_patch
        return spec  # type: ignore[no-any-return]


def after_import(name: str, patch: Callable[[Any], None]) -> None:
    # By name, since a child has this class from start-up and again from tile_mlir.
    sys.meta_path[:] = [
        _PatchOnImport(name, patch),
        *(
            each
            for each in sys.meta_path
            if type(each).__name__ != _PatchOnImport.__name__
            or vars(each)["name"] != name
        ),
    ]
    if name in sys.modules:
        patch(sys.modules[name])


def _run_hidden_sitecustomize() -> None:
    """Runs the module of this name that Python would have found instead."""
    here = os.path.dirname(os.path.abspath(__file__))
    later = sys.path[[os.path.abspath(each) for each in sys.path].index(here) + 1 :]
    spec = importlib.machinery.PathFinder.find_spec(__name__, later)
    if spec and spec.loader:
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    if TILEIRAS in os.environ:
        after_import(CUTILE, patch_cutile)
    if USES_TRITON in os.environ:
        after_import("triton", patch_triton)
    _run_hidden_sitecustomize()
