"""Execution tests: each is written once, against NumPy, and runs on every device."""
