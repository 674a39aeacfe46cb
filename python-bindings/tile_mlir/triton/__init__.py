"""Triton and `torch.compile` on Tile's compiler, with or without a GPU."""

from ._install import install

__all__ = ["install"]
