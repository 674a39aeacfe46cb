"""cuTile Python on Tile's compiler, with or without a GPU."""

from ._install import install
from ._launch import launch

__all__ = ["install", "launch"]
