"""Stands for a project's copy of MLIR's bindings, so that mypy can check `dialects/tile.py`."""
