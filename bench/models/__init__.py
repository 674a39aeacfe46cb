"""Whole models from torch-mlir, checked and timed beside eager PyTorch and torch.compile."""
