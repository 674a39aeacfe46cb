"""What `install` was asked for. It is kept in the environment, which child processes inherit."""

import os

from .. import _compiler

STRICT = "TILE_TRITON_STRICT"
CPU = "TILE_TRITON_CPU"

# Raise it when this package changes what it leaves in the caches of Triton and Inductor.
_CACHE_FORMAT = 2


def is_strict() -> bool:
    return os.environ.get(STRICT, "") not in ("", "0")


def check_executor(name: str) -> str:
    if name not in ("interpreter", "simulator"):
        raise ValueError(f'the CPU runs the "interpreter" or "simulator", not {name!r}')
    return name


def get_executor() -> str | None:
    """None unless one was asked for."""
    name = os.environ.get(CPU)
    return check_executor(name) if name else None


def check_version(version: str) -> None:
    # TTIR and the classes that are patched change from one release to the next.
    if version.split(".")[:2] != ["3", "6"]:
        raise ImportError(
            f"Tile works with Triton 3.6, and this is {version}: "
            "pip install 'triton==3.6.*', which goes with PyTorch 2.10 and 2.11"
        )


def describe() -> str:
    """For the keys of caches. Strict runs must not find a kernel that Triton compiled."""
    return f"tile {_CACHE_FORMAT} {is_strict()} {_compiler.describe_compiler()}"
