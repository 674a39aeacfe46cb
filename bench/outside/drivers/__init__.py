"""A driver calls a library as a model would. Every launch that follows is measured.

The kernels are unchanged. A driver calls the functions beside them, below the package's choice of
a backend, and picks one of the configurations that the package would tune. Not reached are kernels
for Blackwell's scaled MMAs and number formats, for several GPUs, for 64-bit indices, or for lists
of arrays.
"""

import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

Tensor: TypeAlias = Any
# Results, each with a function that gives what it should be.
Checks: TypeAlias = list[tuple[Tensor, Callable[[], Tensor]]] | None
SUBJECTS = (
    "attention",
    "products",
    "experts",
    "norms",
    "losses",
    "layers",
    "recurrent",
)
MODULES = (*SUBJECTS, *(f"gym_{name}" for name in (*SUBJECTS, "decode")))


@dataclass(frozen=True)
class Driver:
    name: str
    run: Callable[[], Checks]
    # Picks among the configurations that the library would tune.
    wanted: dict[str, object]


def driver(
    name: str, function: Callable[..., Checks], *arguments: object, **wanted: object
) -> Driver:
    return Driver(name, functools.partial(function, *arguments), wanted)


@functools.cache
def all_drivers() -> dict[str, Driver]:
    modules = (importlib.import_module(f"{__name__}.{name}") for name in MODULES)
    return {each.name: each for module in modules for each in module.DRIVERS}
