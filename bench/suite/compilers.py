"""From a kernel call to bytecode, and from bytecode to a cubin by each compiler. Needs no GPU."""

import hashlib
import importlib
import io
import json
import os
import re
import subprocess
import tempfile
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import cuda.tile as ct
from cuda.tile import compilation

from .workload import ELEMENT_BYTES, Array, Call

# The first version that NVIDIA's compiler takes for Hopper.
BYTECODE_VERSION = "13.3"
COMPILE_SECONDS_LIMIT = 120
SCHEDULE = r"#tile_gpu\.schedule<[^>]*>"
NO_RUNNER_UP = "the search has no such runner-up"


@dataclass(frozen=True)
class ArrayType:
    """What `ct.launch` would tell the compiler about an array: which numbers 16 divides."""

    dtype: str
    shape_factors: tuple[int, ...]
    stride_factors: tuple[int, ...]

    @staticmethod
    def of(array: Array) -> "ArrayType":
        vector = 16 // ELEMENT_BYTES[array.dtype]
        return ArrayType(
            array.dtype,
            tuple(1 if size % 16 else 16 for size in array.shape),
            tuple(1 if stride % vector else vector for stride in array.strides),
        )

    def constraint(self) -> compilation.ArrayConstraint:
        rank = len(self.shape_factors)
        return compilation.ArrayConstraint(
            getattr(ct, self.dtype),
            rank,
            index_dtype=ct.int32,
            stride_lower_bound_incl=0,
            alias_groups=(),
            may_alias_internally=False,
            stride_constant=[None] * (rank - 1) + [1],
            stride_divisible_by=self.stride_factors,
            shape_divisible_by=self.shape_factors,
            base_addr_divisible_by=16,
        )


@dataclass(frozen=True)
class Specialisation:
    """All that a call's bytecode depends on. Calls that differ only in sizes share one."""

    module: str
    name: str
    parameters: tuple[ArrayType | int | float, ...]
    occupancy: int | None

    @staticmethod
    def of(call: Call) -> "Specialisation":
        module = call.kernel._pyfunc.__module__
        parameters = (
            ArrayType.of(x) if isinstance(x, Array) else x for x in call.arguments
        )
        return Specialisation(module, call.name, tuple(parameters), call.occupancy)

    def export(self) -> bytes:
        """The bytecode. It has no source locations, so it is the same in every checkout."""
        kernel = getattr(importlib.import_module(self.module), self.name)
        if self.occupancy:
            kernel = kernel.replace_hints(occupancy=self.occupancy)
        signature = compilation.KernelSignature(
            [
                x.constraint() if isinstance(x, ArrayType) else x
                for x in self.parameters
            ],
            compilation.CallingConvention.cutile_python_v1(),
            symbol=self.name,
        )
        file = io.BytesIO()
        compilation.export_kernel(
            kernel,
            [signature],
            file,
            gpu_code="sm_90",
            output_format="tileir_bytecode",
            bytecode_version=BYTECODE_VERSION,
            debug_info="none",
        )
        return file.getvalue()


def processor_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{found[1] if found else os.uname().machine}, {os.cpu_count()} cores"


@dataclass
class Build:
    """What came of one compilation. Time and memory include the compiler's own children."""

    cubin: bytes = b""
    error: str = ""
    log: str = ""
    cpu_seconds: float = 0
    wall_seconds: float = 0
    peak_megabytes: float = 0
    processor: str = field(default_factory=processor_name)

    def record(self) -> dict[str, object]:
        return {key: value for key, value in asdict(self).items() if key != "cubin"}


def run_compiler(command: list[str | Path], bytecode: bytes) -> Build:
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "kernel.tileirbc"), Path(folder, "kernel.cubin")
        source.write_bytes(bytecode)
        started = time.perf_counter()
        with subprocess.Popen(
            [
                "timeout",
                str(COMPILE_SECONDS_LIMIT),
                *command,
                source.name,
                "-o",
                cubin.name,
            ],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout
            log = process.stdout.read().decode(errors="replace")
            _, status, usage = os.wait4(process.pid, 0)
        build = Build(
            log=log,
            cpu_seconds=usage.ru_utime + usage.ru_stime,
            wall_seconds=time.perf_counter() - started,
            peak_megabytes=usage.ru_maxrss / 1024,
        )
        if status == 0:
            build.cubin = cubin.read_bytes()
        else:
            errors = [line for line in log.splitlines() if "error" in line]
            build.error = (
                errors[0] if errors else f"status {os.waitstatus_to_exitcode(status)}"
            )
        return build


@dataclass(frozen=True)
class Ours:
    tools: Path
    arch: str
    abi: str
    options: str = ""
    # 0 is the compiler's own choice.
    runner_up: int = 0
    # A newer GPU than `arch`, or "".
    card: str = ""

    def flags(self) -> list[str]:
        options = [f"--pipeline-options={self.options}"] if self.options else []
        options += [f"--assemble-for={self.card}"] if self.card else []
        return [f"--arch={self.arch}", f"--abi={self.abi}", *options]

    def compile(self, bytecode: bytes) -> Build:
        translate: list[str | Path] = [self.tools / "tile-translate", *self.flags()]
        command = [*translate, "--tile-to-cubin", "--remarks"]
        if not self.runner_up:
            return run_compiler(command, bytecode)
        text = run_compiler([*translate, "--print-schedule"], bytecode).cubin.decode()
        schedules = re.findall(SCHEDULE, text)
        if self.runner_up >= len(schedules):
            return Build(error=NO_RUNNER_UP)
        with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
            file.write(text.replace(schedules[0], schedules[self.runner_up], 1))
            file.flush()
            return run_compiler([*command, f"--schedule={file.name}"], bytecode)


@dataclass(frozen=True)
class Nvidia:
    """NVIDIA's tileiras, or the cubins that it left in `folder` on another machine."""

    program: Path | None
    folder: Path
    arch: str

    def compile(self, bytecode: bytes) -> Build:
        gpu = self.arch.removesuffix("a")
        stem = self.folder / f"{gpu}-{hashlib.sha256(bytecode).hexdigest()[:20]}"
        cubin, record = stem.with_suffix(".cubin"), stem.with_suffix(".json")
        if record.exists() and (cubin.stat().st_size or not self.program):
            return Build(cubin.read_bytes(), **json.loads(record.read_text()))
        if not self.program:
            return Build(
                error=f"{self.folder} has no cubin for this bytecode: give --tileiras"
            )
        # Its own ptxas lies beside it. Another toolkit's may be too old.
        without_toolkit = [
            "env",
            "-u",
            "CUDA_HOME",
            "-u",
            "CUDA_PATH",
            str(self.program),
        ]
        build = run_compiler([*without_toolkit, "--gpu-name", gpu, "-O3"], bytecode)
        self.folder.mkdir(parents=True, exist_ok=True)
        cubin.write_bytes(build.cubin)
        record.write_text(json.dumps(build.record()))
        return build
