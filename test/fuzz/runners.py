"""Starts the tools, each time with a limit, and the GPU's launches perhaps under a checker."""

import signal
import subprocess

from execution.device import Runner

SANITIZER = "compute-sanitizer"
CHECKS = ["memcheck", "racecheck", "synccheck", "initcheck"]


def run_alone(command, seconds, text=""):
    """At the time limit it ends the command's children too."""
    process = subprocess.run(
        ["timeout", "--signal=KILL", str(seconds), *command],
        input=text,
        text=True,
        capture_output=True,
        check=False,
    )
    if process.returncode == -signal.SIGKILL:
        process.stderr = "error: time limit\n" + process.stderr
    return process


class SanitizedRunner(Runner):
    """Each launch on the GPU has a process of its own, whose exit status is the verdict."""

    def __init__(self, log, timeout_seconds, check):
        super().__init__(log, timeout_seconds)
        self.prefix = [SANITIZER, f"--tool={check}", "--error-exitcode=1"]

    def run(self, command):
        if "--device=gpu" not in command:
            return super().run(command)
        process = run_alone([*self.prefix, *command], self.timeout_seconds)
        report = process.stdout.removeprefix("========= COMPUTE-SANITIZER\n")
        process.stderr = report.replace("========= ", "") + process.stderr
        return process
