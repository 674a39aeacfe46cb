"""Triton and torch.compile on Tile, beside stock Triton. See run.py."""
