"""A driver calls a library as a model would. Every launch that follows is measured."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from outside.drivers import Checks

MODULES = ("attention", "liger", "tutorials")


@dataclass(frozen=True)
class Driver:
    name: str
    load: Callable[[], Any]
    # It takes what `load` gave, and the referee.
    run: Callable[[Any, Any], Checks]
    # Of each `autotune`. Some libraries list hundreds, and compile for many minutes.
    max_configs: int = 48
    # How far a kernel's results may be from Triton's.
    tolerance: float = 2e-2


def list_jobs() -> list[list[Driver]]:
    """The drivers of a job share a process."""
    modules = (importlib.import_module(f"{__name__}.{name}") for name in MODULES)
    return [job for module in modules for job in module.JOBS]
