"""Turns the LLVM IR that Triton generates into a kernel for the simulator.

Triton writes its instructions as inline PTX and intrinsics. Each becomes the NVVM op of
the same name, with the same operands: every address, descriptor and register stays
Triton's. Only the synchronisation is mended, where Triton relies on the hardware to
forgive what the PTX ISA does not. `synchronize`, `invalidate` and `deallocate` say how.
"""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
from blackwell_kernel import TENSOR, BlackwellKernel
from nvvm_kernel import GLOBAL, MATRIX, SHARED, Value, join, join_types

GENERIC = "!llvm.ptr"
CALL = re.compile(
    r'\s*(?:(?P<result>%\w+) = )?llvm\.(?:inline_asm [^"]*"(?P<ptx>[^"]*)", "(?P<constraints>[^"]*)"'
    r'|call_intrinsic "llvm\.nvvm\.(?P<intrinsic>[^"]*)")'
    r"(?P<operands>[^:]*) : \((?P<types>.*?)\) -> (?P<type>.*)"
)
HANDLERS = {}


def import_llvm(text):
    site = (Path(os.environ["TILE_BIN"]).parent / "test/lit.site.cfg.py").read_text()
    tools = Path(re.search(r'llvm_tools_dir = "(.*)"', site)[1])
    command = [tools / "mlir-translate", "--import-llvm"]
    return subprocess.run(
        command, input=text, check=True, capture_output=True, text=True
    ).stdout


def handles(pattern):
    """The method gets the pattern's groups, and then the instruction's operands."""

    def register(method):
        HANDLERS[re.compile(pattern)] = method
        return method

    return register


class TritonKernel(BlackwellKernel):
    def __init__(self, compiled, *arrays):
        about = compiled.metadata
        scratch = np.zeros(max(about.global_scratch_size, 1), np.uint8)
        code = compiled.asm["llir"]
        super().__init__(
            *arrays,
            scratch,
            scratch[:1],
            threads=int(re.search(r'"nvvm.reqntid"="(\d+)"', code)[1]),
            shared=max(about.shared, 16),
            arch=f"sm_{about.target.arch}a",
            blocks=about.num_ctas,
        )
        for limit in re.findall(r'"nvvm.maxnreg"="(\d+)"', code):
            self.attributes.append(f"nvvm.maxnreg = {limit} : i32")
        self.has_tensor_memory = "tcgen05" in code
        module = import_llvm(code).replace("@global_smem", "@shared")
        body = re.search(r"ptx_kernelcc [^\n]*\n(.*?)\n  }\n", module, re.DOTALL)[1]
        body = re.sub(r" \{loop_annotation.*\}", "", body)
        # The PTX has sums for these, and Triton relies on it: some operands do share bits.
        body = body.replace("llvm.or disjoint", "llvm.add")
        for line in body.splitlines():
            self.translate(line)
        self.emit("^end:")

    def translate(self, line):
        call = CALL.match(re.sub(r" \{llvm\.[^}]*\}", "", line))
        if not call:
            return self.emit(line)
        types = re.findall(r"!llvm.struct<\(.*?\)>|[^, ]+", call["types"])
        names = re.findall(r"%\w+", call["operands"])
        operands = [Value(self, *pair) for pair in zip(names, types, strict=False)]
        self.result_type = call["type"]
        if call["intrinsic"]:
            result = self.dispatch(call["intrinsic"], operands)
        else:
            outputs = call["constraints"].count("=")
            result = self.translate_ptx(call["ptx"], [None] * outputs + operands)
        if result:
            # A use may come before this line in the text, so the name must stay.
            self.emit(f"{call['result']} = llvm.freeze {result} : {call['type']}")

    def translate_ptx(self, text, values):
        if "try_wait" in text:
            return self.dispatch("wait", values)

        def evaluate(index, offset, literal):
            if literal:
                return int(literal, 0)
            value = values[int(index)]
            if not int(offset or 0):
                return value
            return value[int(offset)] if "ptr" in value.type else value + int(offset)

        result = None
        for statement in re.sub(r"\\0[9A]", " ", text).split(";")[:-1]:
            guard, name, rest = re.match(
                r"\s*(?:@\$(\d+) )?(\S+)(.*)", statement
            ).groups()
            tokens = re.findall(r"\$(\d+)(?: \+ (\d+))?|(0x\w+|\d+)", rest)
            operands = [evaluate(*token) for token in tokens]
            operands = [operand for operand in operands if operand is not None]
            if "dealloc" in name and self.blocks > 1:
                self.deallocate()
            if guard is None:
                result = self.dispatch(name, operands)
                continue
            with self.when(values[int(guard)]):
                assert self.dispatch(name, operands) is None, statement
        return result

    def dispatch(self, name, operands):
        for pattern, method in HANDLERS.items():
            if found := pattern.match(name):
                return method(self, *found.groups(), *operands)
        raise NotImplementedError(name)

    def pointer(self, value, type=SHARED):
        if "struct" in value.type:
            return self.op(f"llvm.extractvalue {value}[0] : {value.type}", SHARED)
        if value.type == type:
            return value
        return value.cast("addrspacecast" if "ptr" in value.type else "inttoptr", type)

    def bitcast(self, value, type):
        return value if value.type == type else value.cast("bitcast", type)

    def constant(self, value):
        """The integer that an intrinsic takes as a constant."""
        line = next(line for line in self.lines if f"{value} = " in line)
        return int(re.search(r"constant\((\d+)", line)[1])

    def element_types(self):
        found = re.fullmatch(r"!llvm.struct<\((.*)\)>", self.result_type)
        return found[1].split(", ") if found else [self.result_type]

    def to_result(self, values):
        types = self.element_types()
        values = [self.bitcast(*pair) for pair in zip(values, types, strict=True)]
        if "struct" not in self.result_type:
            return values[0]
        type = self.result_type
        whole = self.op(f"llvm.mlir.poison : {type}", type)
        for n, value in enumerate(values):
            whole = self.op(f"llvm.insertvalue {value}, {whole}[{n}] : {type}", type)
        return whole

    # What Triton leaves out.

    def synchronize(self, *lines):
        """Triton has no tcgen05.fence, and no proxy fence after cp.async. They go around
        the barriers that it has, and so make no thread wait for another."""
        if self.has_tensor_memory:
            self.fence_proxy()
            self.fence_tensor_memory("before")
        self.emit(*lines)
        if self.has_tensor_memory:
            self.fence_tensor_memory("after")

    @handles(r"mbarrier\.inval")
    def invalidate(self, _):
        """Left out: Triton invalidates mbarriers that a commit has yet to signal."""

    def deallocate(self):
        """Triton frees a pair's tensor memory while the other block may still read it."""
        self.emit("nvvm.cluster.arrive", "nvvm.cluster.wait")

    # Threads and barriers.

    @handles(r"barrier\.cta\.sync")
    def sync_block(self, id, threads=None):
        count = f" number_of_threads = {threads}" if threads else ""
        self.synchronize(f"nvvm.barrier id = {id}{count}")

    @handles(r"barrier\.cluster\.(arrive|wait)")
    def sync_cluster(self, step):
        self.synchronize(f"nvvm.cluster.{step}")

    @handles(r"bar\.warp\.sync")
    def sync_lanes(self, mask):
        self.emit(f"nvvm.bar.warp.sync {mask} : i32")

    @handles(r"elect")
    def elect(self, _):
        return self.to_result([self.value(0), self.op("nvvm.elect.sync -> i1", "i1")])

    @handles(r"shfl\.sync\.(\w+)\.i32")
    def shuffle(self, mode, *operands):
        return self.op(f"nvvm.shfl.sync {mode} {join(operands)} : i32 -> i32", "i32")

    @handles(r"setmaxnreg\.(inc|dec)")
    def set_registers(self, action, count):
        self.emit(f"nvvm.setmaxregister {action}rease {self.constant(count)}")

    @handles(r"mbarrier\.init")
    def initialize(self, barrier, count):
        barrier, count = self.pointer(barrier), self.value(count)
        self.emit(f"nvvm.mbarrier.init {barrier}, {count} : {SHARED}, i32")

    @handles(r"mbarrier\.arrive")
    def signal(self, barrier, expect=None):
        self.synchronize()
        self.arrive(self.pointer(barrier), expect)

    @handles(r"wait$")
    def wait_for_phase(self, barrier, parity):
        self.synchronize(f"tile_nvvm.mbarrier_wait {self.pointer(barrier)}, {parity}")

    # Memory.

    @handles(r"mov\.")
    def clear_result(self, _):
        """Only a masked load needs this, and no kernel here has a mask."""

    @handles(r"ld\.global\S*\.b(\d+)")
    def load_words(self, bits, address):
        def load(n, type):
            word = self.load(address[n * int(bits) // 8], f"i{bits}")
            return word if word.type == type else word.cast("zext", type)

        return self.to_result([load(*pair) for pair in enumerate(self.element_types())])

    @handles(r"st\.(global|shared)\S*\.b(\d+)")
    def store_words(self, space, bits, address, *words):
        address = self.pointer(address, GLOBAL if space == "global" else SHARED)
        for n, word in enumerate(words):
            self.store(address[n * int(bits) // 8], word)

    @handles(r"ldmatrix\S*m8n8\.x(\d)(\.trans)?")
    def load_matrices(self, count, transposes, address):
        layout = "col" if transposes else "row"
        return self.op(
            f"nvvm.ldmatrix {address} {{num = {count} : i32, layout = #nvvm.mma_layout<{layout}>, "
            f"{MATRIX}}} : ({SHARED}) -> {self.result_type}",
            self.result_type,
        )

    @handles(r"stmatrix\S*m8n8\.x\d(\.trans)?")
    def store_matrices(self, transposes, address, *registers):
        layout, operands = "col" if transposes else "row", (address, *registers)
        self.emit(
            f"nvvm.stmatrix {join(operands)} {{layout = #nvvm.mma_layout<{layout}>, "
            f"{MATRIX}}} : {join_types(operands)}"
        )

    @handles(r"cp\.async\.c[ag]")
    def copy_async(self, to, source, size, source_size):
        self.cp_async(to, source, size, source_size)

    @handles(r"cp\.async(\.bulk)?\.commit.group")
    def commit_copies(self, bulk):
        self.emit(f"nvvm.cp.async{bulk or ''}.commit.group")

    @handles(r"cp\.async\.wait\.group")
    def wait_for_copies(self, pending):
        self.emit(f"nvvm.cp.async.wait.group {self.constant(pending)}")

    @handles(r"cp\.async\.bulk\.wait.group\.read")
    def wait_for_stores(self, pending):
        pending = pending if isinstance(pending, int) else self.constant(pending)
        self.emit(f"nvvm.cp.async.bulk.wait_group {pending} {{read}}")

    @handles(r"fence\.proxy\.async")
    def fence_async(self):
        self.fence_proxy()

    @handles(r"tensormap\.replace\.tile\.(\w+)")
    def edit_map(self, field, map, *operands):
        *axis, value = operands
        value = self.value(value)
        value = value.cast("ptrtoint", "i64") if "ptr" in value.type else value
        field += f"[{axis[0]}]" if axis else ""
        self.emit(f"tile_nvvm.tensormap_replace {map}, {field}, {value} : {value.type}")

    @handles(r"tensormap\.cp_fenceproxy")
    def publish_map(self, to, source, _):
        self.sync_warp()
        self.emit(f"tile_nvvm.tensormap_publish {to}, {source}")

    @handles(r"fence\.proxy\.tensormap")
    def acquire_map(self, map, size):
        map, size = self.pointer(map, GENERIC), self.value(size)
        self.emit(f"nvvm.fence.proxy.acquire #nvvm.mem_scope<gpu> {map}, {size}")

    @handles(r"cp\.async\.bulk\.tensor\.\dd\.shared")
    def load_box(self, to, map, *operands):
        self.tma_load(to, map, operands[-1], operands[:-1])

    @handles(r"cp\.async\.bulk\.tensor\.\dd\.global")
    def store_box(self, map, *operands):
        self.tma_store(map, operands[-1], operands[:-1])

    # Tensor cores.

    @handles(
        r"mma\S*k(\d+)\.row\.col\.kind::(\w+)\S*vec::(\d)X\.f32\.(\w+)\.(\w+)\.f32\.(\w+)"
    )
    def scaled_mma_sync(self, k, kind, count, a_type, b_type, scale_type, *operands):
        a, b = [self.bitcast(value, "i32") for value in operands[:4]], operands[4:6]
        scales = [self.value(value, "i16") for value in operands[10:]]
        return self.to_result(
            self.scaled_mma(
                f"{k} {kind} {count} {a_type} {b_type} {scale_type}",
                a,
                [self.bitcast(value, "i32") for value in b],
                operands[6:10],
                scales,
            )
        )

    @handles(r"mma\.sync\.aligned\.m16n8k(\d+)\.row\.col\.f32\.(e\dm\d)\.(e\dm\d)")
    def mma_sync(self, k, a_type, b_type, *operands):
        words = [self.bitcast(value, "i32") for value in operands[:6]]
        name = f"llvm.nvvm.mma.m16n8k{k}.row.col.f32.{a_type}.{b_type}.f32"
        operands = [*words, *operands[6:]]
        text = (
            f'llvm.call_intrinsic "{name}"({join(operands)}) : ({join_types(operands)})'
        )
        return self.to_result(self.fields(text, "f32", 4))

    @handles(r"tcgen05\.(alloc|dealloc|relinquish_alloc_permit)\.cta_group::(\d)")
    def manage(self, name, group, address=None, columns=None):
        self.group = int(group)
        if address:
            address = self.pointer(address, SHARED if name == "alloc" else TENSOR)
        self.manage_tensor_memory(name, address, columns)

    @handles(r"tcgen05\.wait\.(ld|st)")
    def wait_for_transfers(self, kind):
        self.wait_for_tensor_memory("load" if kind == "ld" else "store")

    @handles(r"tcgen05\.ld\.sync\.aligned\.(\w+)\.x\d+(\.pack)?")
    def load_cells(self, shape, packs, address, split=None):
        count = len(self.element_types())
        return self.to_result(self.tensor_load(shape, address, count, split, packs))

    @handles(r"tcgen05\.st\.sync\.aligned\.(\w+)\.x\d+(\.unpack)?")
    def store_cells(self, shape, unpacks, address, *values):
        split, values = (
            (values[0], values[1:]) if "x2" in shape[-2:] else (None, values)
        )
        values = [self.bitcast(value, "i32") for value in values]
        self.tensor_store(shape, address, values, split, unpacks)

    @handles(r"tcgen05\.cp\.cta_group::\d(?:\.(warpx\w+(?:::\w+)?))?\.(\d+x\d+b)")
    def copy_cells(self, multicast, shape, address, descriptor):
        self.tensor_copy(shape, address, descriptor, multicast)

    @handles(r"tcgen05\.commit")
    def commit(self, barrier, mask=None):
        self.tensor_commit(self.pointer(barrier), mask)

    @handles(r"tcgen05\.mma\.cta_group::\d\.kind::(\w+)(?:\S*vec::(\d)X)?$")
    def multiply(self, kind, count, d, a, b, shape, *operands):
        *scales, keeps = operands
        self.tensor_mma(kind, d, a, b, shape, keeps, scales, count == "4")
