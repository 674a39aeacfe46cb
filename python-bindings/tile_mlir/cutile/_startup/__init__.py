"""`install` puts this folder on the PYTHONPATH of child processes."""
