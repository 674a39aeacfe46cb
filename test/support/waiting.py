"""Waits for what another thread or process does."""

import time


def eventually(condition):
    """Whether `condition` comes true. The limit only stops a hang."""
    for _ in range(30_000):
        if condition():
            return True
        time.sleep(0.002)
    return False
