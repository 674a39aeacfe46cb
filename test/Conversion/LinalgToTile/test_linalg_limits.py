"""Large functions convert, or are refused, in seconds."""

import subprocess

import pytest

TYPE = "tensor<?x?xf32>"


def chain(op, length):
    lines = [
        f"%x{n + 1} = {op.replace('%x', f'%x{n}')} outs(%x0 : {TYPE}) -> {TYPE}"
        for n in range(length)
    ]
    body = "\n".join(lines)
    return f"func.func @f(%x0: {TYPE}) -> {TYPE} {{\n{body}\nreturn %x{length} : {TYPE}\n}}"


SUM = f"linalg.add ins(%x, %x : {TYPE}, {TYPE})"
PRODUCT = f"linalg.matmul ins(%x, %x : {TYPE}, {TYPE})"


@pytest.mark.parametrize(
    ("op", "length", "status", "message"),
    [
        (SUM, 256, 0, ""),
        (
            SUM,
            257,
            1,
            "<stdin>:258:9: error: cannot convert to a kernel: 'linalg.add' follows",
        ),
        (PRODUCT, 2, 0, "an MMA is computed again for each tile"),
        (PRODUCT, 1, 0, "argument 0 gets no TMA"),
        (PRODUCT, 28, 1, "fusing the function takes more than"),
        (PRODUCT, 256, 1, "fusing the function takes more than"),
    ],
    ids=["longest", "too_long", "repeated", "unaligned", "too_wide", "too_deep"],
)
def test_chain(op, length, status, message):
    process = subprocess.run(
        ["tile-opt", "--convert-linalg-to-tile", "--remarks-filter=.*"],
        input=chain(op, length),
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert process.returncode == status, process.stderr
    assert message in process.stderr
    assert status or process.stdout.count("tile.store_view_tko") == 1


@pytest.mark.parametrize(
    ("op", "length", "kernels"),
    [(SUM, 2000, 16), (PRODUCT, 100, 100)],
    ids=["sums", "products"],
)
def test_a_long_chain_is_partitioned(op, length, kernels):
    command = ["tile-opt", "--tile-partition-linalg"]
    text = chain(op, length).replace("?", "64")
    output = subprocess.check_output(command, input=text, text=True, timeout=60)
    assert output.count("tile.entry") == kernels
