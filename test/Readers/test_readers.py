"""The libFuzzer targets build, get well past their readers' first checks, and find nothing."""

import re
import subprocess

import fuzz_readers

# Runs, and the edges that they must cover: about two thirds of what a long run does.
BRIEFLY = {"tileir": (10_000, 9000), "npy": (30_000, 250), "cubin": (20_000, 350)}


def test_brief_runs(tmp_path):
    """One test, since the three share a build."""
    fuzz_readers.build(BRIEFLY)
    for reader, (runs, edges) in BRIEFLY.items():
        flags = [f"-runs={runs}", "-seed=1"]
        command = fuzz_readers.prepare(reader, tmp_path / reader, *flags)
        result = subprocess.run(command, capture_output=True, timeout=600, check=False)
        log = result.stderr.decode(errors="replace")
        assert result.returncode == 0, log[-8000:]
        assert int(re.search(r"DONE +cov: (\d+)", log)[1]) >= edges, reader
