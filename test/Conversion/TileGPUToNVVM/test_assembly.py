"""Every target assembles, and big tiles give little code."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from execution.kernel import Kernel
from execution.matmuls import make_matmul, operands

INPUTS = Path(__file__).parents[2] / "Compiler/Inputs"
# Of CPU, ptxas included. Unrolling a whole tile in each thread takes minutes.
# The time that ptxas takes follows from this.
MAX_STATEMENTS = 10_000


def assemble(text, *flags):
    """Gives the remarks."""
    command = ["tile-translate", "--tile-to-cubin", "--remarks", *flags]
    process = subprocess.run(
        command, input=text.encode(), capture_output=True, timeout=300, check=False
    )
    assert process.stdout.startswith(b"\x7fELF"), process.stderr.decode()
    return process.stderr.decode()


@pytest.mark.parametrize("abi", ["portable", "native"])
@pytest.mark.parametrize("arch", ["80", "86", "89", "90a", "100", "120"])
@pytest.mark.parametrize("name", ["gemm", "attention"])
def test_target_assembles(name, arch, abi):
    text = (INPUTS / f"{name}.mlir").read_text()
    assert "C75" not in assemble(text, f"--arch=sm_{arch}", f"--abi={abi}")


def gather():
    k = Kernel()
    offsets = k.input(np.zeros((128, 128), np.int32))
    mask = k.compare("slt", offsets, k.broadcast(k.scalar(1), offsets.shape))
    source, target = (k.offset(k.pointer(np.float32([0])), offsets) for _ in range(2))
    k.scatter(k.gather(source, mask=mask)[0], target, mask=mask)
    return k


def reduction():
    k = Kernel()
    k.expect(
        k.reduce_with("arith.addf", k.input(np.zeros((4, 65536), np.float32)), 1), 0
    )
    return k


def accumulator():
    return make_matmul(*operands((256, 256, 64), "bf16"), (256, 256, 64), "bf16")


def chain_of_shape_ops():
    k = Kernel()
    tile = k.input(np.zeros((32, 32), np.float32))
    for _ in range(200):
        turned = k.permute(k.reshape(k.apply("arith.negf", tile), (4, 256)))
        tile = k.reshape(turned, (32, 32))
    k.expect(tile, 0)
    return k


@pytest.mark.parametrize("make", [gather, reduction, accumulator, chain_of_shape_ops])
def test_big_tiles_give_little_code(make):
    text = make().text()
    ptx = subprocess.check_output(
        ["tile-translate", "--tile-to-ptx"], input=text, text=True
    )
    assert ptx.count(";") < MAX_STATEMENTS
    assemble(text)
