"""`python -m tile_mlir selftest` in the simulator. test/Runtime/mocked has the GPU's side."""

import re

import numpy as np
import pytest
import tile_mlir
from tile_mlir._selftest.kernels import KERNELS


@pytest.fixture
def selftest(run_python):
    def selftest(*words, **options):
        return run_python("-m", "tile_mlir", "selftest", *words, **options)

    return selftest


def read_rows(table):
    rows = [
        line.strip("|").split("|") for line in table.splitlines() if line[:1] == "|"
    ]
    return [[cell.strip() for cell in row[:4]] for row in rows[2:]]


@pytest.mark.parametrize(
    "arch, only, rows",
    [
        (
            "sm_90",
            "gemm-f16 native",
            [
                ("native", "wgmma, TMA"),
                ("native tma=false", "wgmma, cp.async"),
                ("native wgmma=false", "mma.sync, TMA"),
            ],
        ),
        (
            "sm_100",
            "gemm-f16 portable",
            [("portable", "mma.sync, TMA"), ("portable tcgen05=true", "tcgen05, TMA")],
        ),
        ("sm_120", "nvfp4 portable", [("portable", "mma.sync, scales, TMA")]),
    ],
)
def test_each_card_gets_its_paths(selftest, arch, only, rows):
    table = selftest(f"--simulate={arch}", f"--only={only}", "--limit=300")
    assert [tuple(row[1:]) for row in read_rows(table)] == [
        (*row, "ok") for row in rows
    ]
    assert f"{arch} on the simulator" in table
    assert f"{len(rows)} of {len(rows)} are right." in table


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_a_check_takes_the_right_result_and_no_other(kernel):
    problem = kernel.pose(is_large=False)
    result = problem.blank.copy()
    assert not problem.is_right(result)
    arguments = *problem.inputs, result, *problem.sizes
    tile_mlir.interpret(kernel.build(), problem.grid, *arguments)
    assert problem.is_right(result)
    result[-1, -1] += np.array(1, result.dtype)
    assert not problem.is_right(result)


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("--gpu=99", 1, "--simulate=ARCH needs no GPU"),
        ("--simulate=sm_75", 1, "unknown architecture 'sm_75'"),
        ("--simulate=sm_90 --only=tcgen05", 1, "no kernel and path match"),
        ("--only=(", 2, "argument --only"),
        ("--seconds=nan", 2, "expected 0 to 86400 seconds"),
    ],
)
def test_bad_command_lines(selftest, words, status, message):
    output = selftest(*words.split(), status=status)
    assert message in output and not re.search("Traceback|Kernel", output)
