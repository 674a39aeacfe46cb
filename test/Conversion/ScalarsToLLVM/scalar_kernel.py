"""Runs scalar ops, one thread for each row of operands, on the simulator or a GPU."""

import subprocess

import numpy as np
from exact_floats import FORMATS

THREADS = 32
GLOBAL = "!llvm.ptr<1>"


def carrier(type):
    return (
        f"i{FORMATS[type].width}"
        if type in FORMATS
        else type.replace("f8E8M0FNU", "i8")
    )


def slot(name, array, index, count):
    types = f"({GLOBAL}, i32) -> {GLOBAL}, !llvm.array<{count} x i64>"
    return [f"%{name}_at = llvm.getelementptr %{array}[%row, {index}] : {types}"]


def write_kernel(arch, types, ops):
    """Operands are %x0, %x1, ...; `ops` maps an op's text to its type. All travel as i64."""
    lines = []
    for n, type in enumerate(types):
        lines += slot(f"x{n}", "in", n, len(types))
        lines += [f"%x{n}_bits = llvm.load %x{n}_at : {GLOBAL} -> i64"]
        bits = f"%x{n}_bits"
        if carrier(type) != "i64":
            lines += [f"%x{n}_cut = arith.trunci {bits} : i64 to {carrier(type)}"]
            bits = f"%x{n}_cut"
        lines += [f"%x{n} = tile.bitcast {bits} : {carrier(type)} -> {type}"]
    for n, (text, type) in enumerate(ops.items()):
        lines += [f"%y{n} = {text}"]
    for n, type in enumerate(ops.values()):
        lines += [f"%y{n}_cut = tile.bitcast %y{n} : {type} -> {carrier(type)}"]
        bits = f"%y{n}_cut"
        if carrier(type) != "i64":
            lines += [f"%y{n}_bits = arith.extui {bits} : {carrier(type)} to i64"]
            bits = f"%y{n}_bits"
        lines += slot(f"y{n}", "out", n, len(ops))
        lines += [f"llvm.store {bits}, %y{n}_at : i64, {GLOBAL}"]
    body = "\n".join(lines)
    return f"""module attributes {{tile_gpu.arch = "{arch}"}} {{
      llvm.func @kernel(%in: {GLOBAL}, %out: {GLOBAL}) attributes {{nvvm.kernel,
          nvvm.reqntid = array<i32: {THREADS}, 1, 1>, tile.shared_bytes = 0 : i64,
          tile.signature = (!tile.ptr<i64>, !tile.ptr<i64>) -> ()}} {{
        %thread = nvvm.read.ptx.sreg.tid.x : i32
        %block = nvvm.read.ptx.sreg.ctaid.x : i32
        %threads = arith.constant {THREADS} : i32
        %first = arith.muli %block, %threads : i32
        %row = arith.addi %first, %thread : i32
        {body}
        llvm.return
      }}
    }}"""


def run_ops(folder, device, arch, types, rows, ops):
    """For each op, the bits of its result on each row of operand bits."""
    kernel, operands = folder / "kernel.mlir", folder / "operands.npy"
    kernel.write_text(write_kernel(arch, types, ops))
    blocks = -(-len(rows) // THREADS)
    np.save(
        operands, np.resize(np.array(rows, np.uint64), (blocks * THREADS, len(types)))
    )
    # The simulator does not show that ptxas takes the code.
    if device == "sim":
        command = ["tile-translate", "--tile-to-cubin", kernel, "-o", folder / "cubin"]
        subprocess.run(command, check=True, timeout=120)
    command = [
        "tile-run",
        kernel,
        f"--device={device}",
        *["--assemble-for=sm_90"] * (device == "gpu" and arch == "sm_80"),
        f"--grid={blocks}",
        f"--save={folder}",
    ]
    results = f"zeros:{blocks * THREADS}x{len(ops)}xi64"
    subprocess.run([*command, "--", operands, results], check=True, timeout=120)
    columns = np.load(folder / "arg1.npy").view(np.uint64)[: len(rows)].T.tolist()
    return dict(zip(ops, columns, strict=True))
