"""Writes small NVVM-level kernels, and runs them with tile-run."""

import re
import subprocess
from contextlib import contextmanager

import numpy as np

GLOBAL, SHARED = "!llvm.ptr<1>", "!llvm.ptr<3>"
MATRIX = "shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, eltType = #nvvm.ld_st_matrix_elt_type<b16>"


class Value:
    """An SSA value. Operators on integers add the op to the kernel."""

    def __init__(self, kernel, name, type):
        self.kernel, self.name, self.type = kernel, name, type

    def __str__(self):
        return self.name

    def apply(self, op, other, type=None):
        other = self.kernel.value(other, self.type)
        return self.kernel.op(
            f"llvm.{op} {self}, {other} : {self.type}", type or self.type
        )

    def __add__(self, other):
        return self.apply("add", other)

    def __mul__(self, other):
        return self.apply("mul", other)

    def __floordiv__(self, other):
        return self.apply("udiv", other)

    def __mod__(self, other):
        return self.apply("urem", other)

    def __xor__(self, other):
        return self.apply("xor", other)

    def __lt__(self, other):
        return self.apply('icmp "ult"', other, "i1")

    def equals(self, other):
        return self.apply('icmp "eq"', other, "i1")

    def cast(self, op, type):
        return self.kernel.op(f"llvm.{op} {self} : {self.type} to {type}", type)

    def __getitem__(self, offset):
        """The pointer `offset` bytes on."""
        offset = self.kernel.value(offset)
        return self.kernel.op(
            f"llvm.getelementptr {self}[{offset}] : ({self.type}, i32) -> {self.type}, i8",
            self.type,
        )


class Kernel:
    """A kernel with one byte pointer for each of `arrays`."""

    def __init__(self, *arrays, threads=32, shared=1024, arch="sm_90a"):
        self.arrays = [np.ascontiguousarray(array) for array in arrays]
        self.threads, self.shared_bytes, self.arch = threads, shared, arch
        self.lines, self.declarations, self.attributes = [], [], []
        self.args = [Value(self, f"%arg{n}", GLOBAL) for n in range(len(arrays))]
        self.parameters = [f"{arg}: {GLOBAL}" for arg in self.args]
        self.tid = self.op("nvvm.read.ptx.sreg.tid.x : i32", "i32")
        self.block = self.op("nvvm.read.ptx.sreg.ctaid.x : i32", "i32")
        self.shared = self.op(f"llvm.mlir.addressof @shared : {SHARED}", SHARED)

    def emit(self, *lines):
        self.lines += lines

    def op(self, text, type, count=None):
        name = f"%v{len(self.lines)}"
        if count is None:
            self.emit(f"{name} = {text}")
            return Value(self, name, type)
        self.emit(f"{name}:{count} = {text}")
        return [Value(self, f"{name}#{n}", type) for n in range(count)]

    def value(self, value, type="i32"):
        if isinstance(value, Value):
            return value
        return self.op(f"llvm.mlir.constant({value} : {type}) : {type}", type)

    def fields(self, text, type, count):
        """The fields of the struct that the op `text` returns."""
        struct = f"!llvm.struct<({', '.join([type] * count)})>"
        whole = self.op(f"{text} -> {struct}", struct)
        return [
            self.op(f"llvm.extractvalue {whole}[{n}] : {struct}", type)
            for n in range(count)
        ]

    def load(self, pointer, type="i32", ordering=""):
        atomic = (
            f"atomic {scoped(ordering)} {{alignment = 4 : i64}}" if ordering else ""
        )
        return self.op(f"llvm.load {pointer} {atomic} : {pointer.type} -> {type}", type)

    def store(self, pointer, value, ordering=""):
        value = self.value(value)
        atomic = (
            f"atomic {scoped(ordering)} {{alignment = 4 : i64}}" if ordering else ""
        )
        self.emit(
            f"llvm.store {value}, {pointer} {atomic} : {value.type}, {pointer.type}"
        )

    def atomic(self, kind, pointer, value, ordering="monotonic"):
        value = self.value(value)
        return self.op(
            f"llvm.atomicrmw {kind} {pointer}, {value} {scoped(ordering)} : {pointer.type}, {value.type}",
            value.type,
        )

    def fence(self, ordering):
        self.emit(f"llvm.fence {scoped(ordering)}")

    def load_registers(self, array, count, type="i32"):
        """Each thread's row of a [threads, count] array of 4-byte values."""
        row = array[self.tid * (4 * count)]
        return [self.load(row[4 * n], type) for n in range(count)]

    def store_registers(self, array, values):
        row = array[self.tid * (4 * len(values))]
        for n, value in enumerate(values):
            self.store(row[4 * n], value)

    def copy(self, to, source, size):
        """Copies `size` bytes with all threads."""
        for start in range(0, size, 16 * self.threads):
            offset = self.tid * 16 + start
            with self.when(offset < size):
                self.store(to[offset], self.load(source[offset], "vector<4xi32>"))

    @contextmanager
    def when(self, condition):
        label = f"^b{len(self.lines)}"
        self.emit(f"llvm.cond_br {condition}, {label}, {label}_end", f"{label}:")
        yield
        self.emit(f"llvm.br {label}_end", f"{label}_end:")

    def spin_until(self, make_condition):
        label = f"^b{len(self.lines)}"
        self.emit(f"llvm.br {label}", f"{label}:")
        self.emit(
            f"llvm.cond_br {make_condition()}, {label}_end, {label}", f"{label}_end:"
        )

    def barrier(self, id=None, threads=None):
        named = (
            f" id = {self.value(id)} number_of_threads = {self.value(threads)}"
            if id
            else ""
        )
        self.emit(f"nvvm.barrier{named}")

    def sync_warp(self):
        self.emit(f"nvvm.bar.warp.sync {self.value(-1)} : i32")

    def fence_proxy(self, kind="async"):
        self.emit(f"nvvm.fence.proxy {{kind = #nvvm.proxy_kind<{kind}>}}")

    def new_mbarrier(self, offset, count):
        barrier = self.shared[offset]
        with self.when(self.tid.equals(0)):
            self.emit(
                f"nvvm.mbarrier.init {barrier}, {self.value(count)} : {SHARED}, i32"
            )
            self.emit("nvvm.fence.mbarrier.init")
        self.barrier()
        return barrier

    def arrive(self, barrier, expect=None):
        if expect is None:
            self.emit(f"nvvm.mbarrier.arrive {barrier} : {SHARED}")
        else:
            size = self.value(expect)
            self.emit(
                f"nvvm.mbarrier.arrive.expect_tx {barrier}, {size} : {SHARED}, i32"
            )

    def wait(self, barrier, parity=0):
        self.emit(f"tile_nvvm.mbarrier_wait {barrier}, {self.value(parity)}")

    def cp_async(self, to, source, size, source_size):
        self.emit(
            f"nvvm.cp.async.shared.global {to}, {source}, {size}, cache = ca, "
            f"{self.value(source_size)} : {SHARED}, {GLOBAL}, i32"
        )

    def build_map(
        self, slot, scratch, base, sizes, strides, box, swizzle=0, acquire=True
    ):
        """Warp 0 builds a map of u16 elements. Axes are innermost first."""
        scratch = self.shared[scratch]
        with self.when(self.tid < 32):
            self.store(scratch[self.tid * 4], 0)
            self.sync_warp()
            with self.when(self.tid.equals(0)):
                fields = {
                    "global_address": base.cast("ptrtoint", "i64"),
                    "rank": len(box) - 1,
                }
                for axis, (size, side) in enumerate(zip(sizes, box, strict=True)):
                    fields[f"global_dim[{axis}]"] = size
                    fields[f"box_dim[{axis}]"] = side
                    fields[f"element_stride[{axis}]"] = 1
                for axis, stride in enumerate(strides):
                    fields[f"global_stride[{axis}]"] = self.value(stride, "i64")
                fields |= {
                    "elemtype": 1,
                    "swizzle_mode": [0, 32, 64, 128].index(swizzle),
                }
                for field, value in fields.items():
                    value = self.value(value)
                    self.emit(
                        f"tile_nvvm.tensormap_replace {scratch}, {field}, {value} : {value.type}"
                    )
            self.sync_warp()
            self.emit(f"tile_nvvm.tensormap_publish {slot}, {scratch}")
            if acquire:
                generic, size = slot.cast("addrspacecast", "!llvm.ptr"), self.value(128)
                self.emit(
                    f"nvvm.fence.proxy.acquire #nvvm.mem_scope<gpu> {generic}, {size}"
                )
        self.barrier()
        return slot.cast("addrspacecast", "!llvm.ptr")

    def tma_load(self, to, map, barrier, corner):
        box = join(self.value(index) for index in corner)
        self.emit(
            f"nvvm.cp.async.bulk.tensor.shared.cluster.global {to}, {map}, {barrier}, "
            f"box[{box}] {{isCTAOnly = true}} : {SHARED}, !llvm.ptr"
        )

    def tma_store(self, map, source, corner):
        box = join(self.value(index) for index in corner)
        self.emit(
            f"nvvm.cp.async.bulk.tensor.global.shared.cta {map}, {source}, box[{box}] "
            f": !llvm.ptr, {SHARED}",
            "nvvm.cp.async.bulk.commit.group",
        )

    def descriptor(self, offset, leading, stride, swizzle):
        mode = {0: 0, 128: 1, 64: 2, 32: 3}[swizzle]
        bits = np.uint64(leading // 16 << 16 | stride // 16 << 32 | mode << 62)
        return self.shared[offset].cast("ptrtoint", "i64") // 16 + bits.astype(np.int64)

    def wgmma(self, shape, a, b, acc, use_acc=1, attributes=""):
        """Fences, multiplies and commits. `shape` is like "64 f16 f16 f32"."""
        use_acc = self.value(use_acc, "i1")
        registers = self.tie("wgmma_fence", acc + a if len(a) > 1 else acc)
        acc, a = registers[: len(acc)], registers[len(acc) :] or a
        acc = self.op(
            f"tile_nvvm.wgmma {shape} ({join(a)} : {join_types(a)}), {b}, {use_acc}, "
            f"({join(acc)}) {{{attributes}}} : {join_types(acc)}",
            acc[0].type,
            len(acc),
        )
        self.emit("nvvm.wgmma.commit.group.sync.aligned")
        return acc

    def tie(self, op, values):
        results = self.op(
            f"tile_nvvm.{op} ({join(values)} : {join_types(values)})", "", len(values)
        )
        for result, value in zip(results, values, strict=True):
            result.type = value.type
        return results

    def text(self):
        abi = (
            "native"
            if any(a.startswith("tile.") for a in self.attributes)
            else "portable"
        )
        attributes = [
            "nvvm.kernel",
            f"nvvm.reqntid = array<i32: {self.threads}, 1, 1>",
            f"tile.shared_bytes = {self.shared_bytes} : i64",
            f"tile.signature = ({join(['!tile.ptr<i8>'] * len(self.args))}) -> ()",
            *self.attributes,
        ]
        return "\n".join(
            [
                f'module attributes {{tile_gpu.arch = "{self.arch}", tile_gpu.abi = "{abi}"}} {{',
                (
                    "llvm.mlir.global internal @shared() {addr_space = 3 : i32, alignment = 1024 : i64}"
                    f" : !llvm.array<{self.shared_bytes} x i8>"
                ),
                *self.declarations,
                f"llvm.func @kernel({join(self.parameters)}) attributes {{{join(attributes)}}} {{",
                *self.lines,
                "llvm.return } }",
            ]
        )

    def launch(self, folder, flags, grid):
        (folder / "kernel.mlir").write_text(self.text())
        files = [folder / f"in{n}.npy" for n in range(len(self.arrays))]
        for file, array in zip(files, self.arrays, strict=True):
            np.save(file, array.view(np.uint8))
        command = [
            "tile-run",
            folder / "kernel.mlir",
            f"--grid={grid}",
            f"--save={folder}",
            *flags,
        ]
        return subprocess.run(
            [*command, "--", *files],
            check=False,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def run(self, folder, flags=("--device=sim",), grid=1):
        """The arrays after the launch."""
        result = self.launch(folder, flags, grid)
        assert result.returncode == 0, result.stderr
        return [
            np.load(folder / f"arg{n}.npy").view(array.dtype)
            for n, array in enumerate(self.arrays)
        ]

    def fault(self, folder, flags=("--device=sim",), grid=1):
        """The simulator's message, and the line of the kernel that it points at."""
        result = self.launch(folder, flags, grid)
        found = re.match(r".*kernel.mlir:(\d+):\d+: error: (.*)", result.stderr)
        assert result.returncode == 1 and found, result.stderr
        return found[2], self.text().splitlines()[int(found[1]) - 1]


def scoped(ordering):
    """Spells an ordering that may end in a scope: "acquire block"."""
    order, *scope = ordering.split()
    return f'syncscope("{scope[0]}") {order}' if scope else order


def join(values):
    return ", ".join(map(str, values))


def join_types(values):
    return join(value.type for value in values)
