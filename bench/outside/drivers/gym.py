"""TileGym has its own operators, ports of Unsloth's, and kernels for single models.

It remembers a tuned configuration by the sizes of the call. So two drivers that want different
configurations of one kernel must differ in size too.
"""

from typing import Any

from ..packages import load


def op(name: str) -> Any:
    return load(f"tilegym.ops.cutile.{name}")


def unsloth(name: str) -> Any:
    return load(f"tilegym.suites.unsloth.cutile.{name}")


def model(family: str, name: str) -> Any:
    """The function that launches the one kernel of a model's module."""
    module = vars(load(f"tilegym.transformers.{family}.kernels.{name}"))
    (function,) = (module[x] for x in module if x.endswith("_cutile"))
    return function
