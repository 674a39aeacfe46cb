"""Compiles a module to PTX, and says what that took."""

import os
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass

from execution.device import TOOLS


@dataclass
class Cost:
    """CPU time and peak memory are the process's; `passes` holds elapsed seconds by name."""

    seconds: float
    megabytes: float
    passes: Counter


def measure(text):
    flags = ["--tile-to-ptx", "--mlir-timing", "--mlir-timing-display=list"]
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as source:
        source.write(text)
        source.flush()
        command = [TOOLS / "tile-translate", *flags, source.name, "-o", os.devnull]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            report = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, report
    rows = re.findall(r"([\d.]+) \( *[\d.]+%\)  ([^\d\s].*)", report)
    passes = Counter({name: float(seconds) for seconds, name in rows})
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, passes)
