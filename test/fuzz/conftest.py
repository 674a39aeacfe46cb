"""Shares the fixtures of the execution tests."""

from execution.conftest import gpu, runner

__all__ = ["gpu", "runner"]
