"""Measures how the compiler's time and memory grow with its input."""
