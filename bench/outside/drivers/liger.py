"""Liger has two sets of cuTile kernels."""

from typing import Any

from ..packages import load


def op(name: str) -> Any:
    return load(f"liger_kernel.ops.cutile.ops.{name}")


def backend(name: str) -> Any:
    return load(f"liger_kernel.ops.backends._cutile.{name}")
