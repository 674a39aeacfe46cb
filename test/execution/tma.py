"""For the tests that are about the copies that TMA makes."""

import re
import subprocess

from .device import TOOLS

PAIRED = "optimization_hints = {num_cta_in_cga = 2}"


def check(device, k, *instructions, options=""):
    """Runs a kernel, whose PTX for the default target must match each of `instructions`."""
    flags = [f"--pipeline-options={options}"] * bool(options)
    device.flags += flags
    command = [TOOLS / "tile-translate", "--tile-to-ptx", *flags]
    ptx = subprocess.check_output(command, input=k.text(), text=True)
    assert [x for x in instructions if not re.search(x, ptx)] == []
    device.check(k)
