"""Whole programs as torch-mlir, TOSA and JAX write them, with their front ends' results."""
