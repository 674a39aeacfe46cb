"""The kernels of bench/rates.py hold what they mean to time, and its figures are the compiler's."""

import re
from pathlib import Path

import numpy as np
import pytest
import rates

ROOT = Path(__file__).parents[2]
PROBES = [
    pytest.param(arch, probe, id=f"{arch}-{probe.constant}")
    for arch in ("sm_80", "sm_90")
    for probe in rates.list_probes(arch)
]


@pytest.mark.parametrize(("arch", "probe"), PROBES)
def test_a_loop_of_the_instruction_lies_between_the_clocks(
    arch: str, probe: rates.Probe
) -> None:
    compiled = rates.compile_probe(probe, arch)
    _, timed, _ = compiled.ptx.split("%clock64")
    loops = re.finditer(
        r"^(\$\w+):(?=(.*)bra(?:\.uni)?\s+\1;)", timed, re.MULTILINE | re.DOTALL
    )
    assert any(probe.instruction in loop[2] for loop in loops)
    assert compiled.resources["probe"].spill_store_bytes == 0
    assert f".reqntid {32 * probe.warps}" in compiled.ptx


def simulate(probe: rates.Probe, words: np.ndarray, trips: int) -> np.ndarray:
    """The results of one block, in buffers of the sizes that the GPU gets."""
    results = np.zeros(rates.RESULT_WORDS, np.int32)
    times = np.ones((2, 32 * probe.warps), np.int64)
    compiled = rates.compile_probe(probe, "sm_90", has_clock=False)
    compiled.launch(1, words, results, *times, trips)
    assert not times.any()
    return results


def find_probe(constant: str) -> rates.Probe:
    return next(p for p in rates.list_probes("sm_90") if p.constant == constant)


@pytest.mark.parametrize("constant", ["wgmmaRate", "mmaSyncRate"])
def test_an_mma_does_the_work_that_its_rate_counts(constant: str) -> None:
    probe = find_probe(constant)
    ones = np.ones(rates.INPUT_BYTES // 2, np.float16).view(np.int32)
    products = simulate(probe, ones, 3).view(np.float32).sum()
    assert 2 * products == 3 * probe.convert(1)


def test_the_l2_probe_loads_the_bytes_that_its_rate_counts() -> None:
    probe = find_probe("kL2BytesPerCycle")
    ones = np.ones(rates.INPUT_BYTES // 4, np.float32).view(np.int32)
    assert 4 * simulate(probe, ones, 3).view(np.float32).sum() == 3 * probe.convert(1)


def test_each_trip_takes_exp2_of_the_last() -> None:
    zeros = np.zeros(rates.INPUT_BYTES // 4, np.int32)
    results = simulate(find_probe("kSpecialInterval"), zeros, 3).view(np.float32)
    np.testing.assert_allclose(results[: 512 * rates.REPEATS], 4, rtol=1e-5)


def test_the_chain_of_loads_meets_no_line_twice() -> None:
    probe = find_probe("kLoadLatency")
    trips = 2 * probe.trips
    assert simulate(probe, rates.make_input(), trips)[0] == trips * rates.CHAIN_STEP


def test_the_figures_are_the_compilers() -> None:
    files = (
        "include/TileDialect/Support/Target.h",
        "lib/Support/Target.cpp",
        "lib/Schedule/EstimateCycles.cpp",
    )
    code = " ".join(" ".join((ROOT / f).read_text().split()) for f in files)
    for name, figure in rates.FIGURES.items():
        if name not in rates.FIGURES_OF_SM_90:
            assert re.search(rf"\b{name} = {figure}[,;]", code), name
    assert "{mmaSyncRate}, {wgmmaRate}}}".format(**rates.FIGURES) in code
