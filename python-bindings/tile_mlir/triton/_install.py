"""Makes Triton and Inductor use Tile, here and in child processes."""

import hashlib
import importlib.metadata
import os
import re
import sys

from .. import _startup
from .._startup import sitecustomize
from . import _settings

_CACHE_TAG = "TORCH_COMPILE_CACHE_KEY_TAG"


def _find_version() -> str:
    """With no import, since Triton reads variables then that the program may yet set."""
    if "triton" in sys.modules:
        return str(sys.modules["triton"].__version__)
    try:
        return importlib.metadata.version("triton")
    except importlib.metadata.PackageNotFoundError:
        raise ImportError(
            "Triton is not installed: pip install 'tile-mlir[triton]'"
        ) from None


def _add_our_tag(tag: str) -> str:
    digest = hashlib.sha256(_settings.describe().encode()).hexdigest()[:16]
    return re.sub(r"tile_mlir_[0-9a-f]{16}", "", tag) + f"tile_mlir_{digest}"


def _prepare_inductor() -> None:
    """Each setting goes to the environment, and to its module if that has read it already."""
    # Cached graphs hold cubins, and their keys know nothing of Triton's backend.
    os.environ[_CACHE_TAG] = _add_our_tag(os.environ.get(_CACHE_TAG, ""))
    if config := sys.modules.get("torch.compiler.config"):
        config.cache_key_tag = _add_our_tag(config.cache_key_tag)  # type: ignore[attr-defined]
    if probes := sys.modules.get("torch.utils._triton"):
        probes.triton_backend.cache_clear()
        probes.triton_hash_with_backend.cache_clear()

    # Otherwise nobody would see a worker say that a kernel went to Triton.
    os.environ.setdefault("TORCHINDUCTOR_WORKER_SUPPRESS_LOGGING", "0")
    if config := sys.modules.get("torch._inductor.config"):
        config.worker_suppress_logging = False  # type: ignore[attr-defined]
    # A worker's PYTHONPATH is this `sys.path`, whose first entry belongs to the program.
    if _startup.FOLDER not in sys.path:
        sys.path.insert(1, _startup.FOLDER)
    # Those that are running have the old environment. New ones start when needed.
    if pools := sys.modules.get("torch._inductor.async_compile"):
        pools.shutdown_compile_workers()


def install(*, strict: bool | None = None, cpu: str | None = None) -> None:
    """From now on Triton compiles with Tile, here and in processes started from here.

    It may be called before or after importing Triton and PyTorch, and more than once. A kernel
    keeps the specialisations that it has already launched.

    A kernel that Tile cannot take goes to Triton's compiler, with a line on stderr. With
    `strict`, it raises `DiagnosticError`. With no GPU, kernels run in the simulator; `cpu`
    asks for the "simulator" or the "interpreter" on any machine. The defaults come from
    TILE_TRITON_STRICT and TILE_TRITON_CPU.

    Child processes inherit this as they do `tile_mlir.cutile.install`. Raises `ImportError`
    unless Triton is 3.6.
    """
    _settings.check_version(_find_version())
    if executor := _settings.get_executor() if cpu is None else cpu:
        os.environ[_settings.CPU] = _settings.check_executor(executor)
    if strict is not None:
        os.environ[_settings.STRICT] = str(int(strict))
    os.environ[sitecustomize.USES_TRITON] = "1"
    sitecustomize.after_import("triton", sitecustomize.patch_triton)
    _startup.run_in_children()
    _prepare_inductor()
