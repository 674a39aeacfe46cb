"""Guards speed with no GPU: the benchmark kernels keep their fast instructions.

The bounds leave room for tuning. A kernel has the first tile size of its sweep, unless
`tile` picks another.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from suite.attention import attention_workload
from suite.catalogue import all_workloads
from suite.compilers import Ours, Specialisation
from suite.report import resources
from suite.workload import Tile

WORKLOADS = all_workloads()
TOOLS = Path(shutil.which("tile-translate")).parent
TMA_LOAD = r"cp\.async\.bulk\.tensor\.\dd\.shared"
WIDE_LOAD, WIDE_STORE = (
    rf"{op}\.global\S*\.(v4\.[bf]32|v2\.b64)" for op in ("ld", "st")
)
# The warp that copies has few registers, and may spill some counters. An accumulator
# that spills takes far more.
COPY_WARP_SPILL_BYTES = 16
# The accumulator, then a list of registers where a descriptor could stand.
A_IN_REGISTERS = r"wgmma\.mma_async\S*\s*\{[^}]*\},\s*\{"


def compiled(name, abi="portable", tile=0, call=0, arch="sm_90a"):
    """The PTX, the remarks and the resources of one of the workload's kernels."""
    workload = WORKLOADS[name]
    bytecode = Specialisation.of(workload.calls(workload.sweep[tile])[call]).export()
    compiler = Ours(TOOLS, arch, abi)
    build = compiler.compile(bytecode)
    assert build.cubin, build.log
    assert "(C75" not in build.log
    command = ["tile-translate", "--tile-to-ptx", *compiler.flags()]
    ptx = subprocess.run(command, input=bytecode, capture_output=True, check=True)
    return ptx.stdout.decode(), build.log, resources(build)


@pytest.mark.parametrize(
    ("name", "registers", "shared_bytes"),
    [
        ("add", 40, 0),
        ("gather", 40, 0),
        ("transpose", 64, 16384),
        ("cumsum", 64, 1024),
        ("softmax-4k", 80, 1024),
        ("rms-norm-4k", 80, 1024),
        ("layer-norm-4k", 96, 1024),
        ("softmax-32k", 96, 1024),
    ],
)
def test_streaming_kernels_are_light_and_move_16_bytes_at_once(
    name, registers, shared_bytes
):
    ptx, _, used = compiled(name)
    assert re.search(WIDE_LOAD, ptx) and re.search(WIDE_STORE, ptx)
    assert 0 < used["registers"] <= registers
    assert used["shared_bytes"] <= shared_bytes
    assert used["spill_bytes"] == 0


@pytest.mark.parametrize(
    ("name", "tile"),
    [
        ("softmax-32k", 2),
        ("rms-norm-32k", 2),
        ("layer-norm-32k", 2),
        ("softmax-back-262144", 2),
        ("layer-norm-back-4k", 0),
    ],
)
def test_long_rows_are_asked_for_ahead(name, tile):
    ptx, _, used = compiled(name, tile=tile)
    assert "cp.async.bulk.prefetch.L2" in ptx
    assert used["spill_bytes"] <= 16


def test_the_moments_of_a_row_share_a_barrier():
    assert compiled("layer-norm-4k")[0].count("bar.sync") == 1


def test_small_tiles_are_multicast_and_two_blocks_share_an_sm():
    ptx, remarks, used = compiled("gemm-8192", "native", tile=2)
    assert used["spill_bytes"] == 0
    assert ".multicast::cluster" in ptx
    assert set(re.findall(r"by tma in (\d+) stages", remarks)) == {"3"}
    assert used["shared_bytes"] <= 113 * 1024


def test_dequantised_weights_are_made_under_the_mma_before():
    ptx, remarks, _ = compiled(
        "dequantising",
        tile=[x.sizes[0] for x in WORKLOADS["dequantising"].sweep].index(256),
    )
    assert "the MMA overlaps the next" in remarks and re.search(A_IN_REGISTERS, ptx)
    assert not re.search(r"cvt\.rn\.\w+\.s(8|16)", ptx)


@pytest.mark.parametrize(
    "name", ["gemm-int8-nn-256x128x128", "gemm-float32-nn-256x128x32"]
)
def test_an_operand_that_lies_the_wrong_way_stays_in_registers(name):
    ptx, _, _ = compiled(name)
    assert re.search(A_IN_REGISTERS, ptx) and ptx.count("prmt.b32") <= 200


def test_fp8_attention_transposes_its_values_beside_the_mmas():
    _, remarks, used = compiled("attn-fp8")
    assert "their own stage" in remarks and "groups ping-pong" in remarks
    assert used["spill_bytes"] == 0


@pytest.mark.parametrize(
    ("name", "tile"),
    [
        ("softmax-back-32768", 1),
        ("rms-norm-262144", 2),
        ("softmax-back-262144", 2),
    ],
)
def test_long_rows_are_read_once(name, tile):
    _, remarks, used = compiled(name, tile=tile)
    assert "a cluster of 8 blocks" in remarks and "cut a tile" not in remarks
    assert used["spill_bytes"] == 0


def check_tensor_core_pipeline(
    ptx, used, instruction, spill_bytes=COPY_WARP_SPILL_BYTES
):
    assert re.search(rf"wgmma\.mma_async\.sync\.aligned\.{instruction}", ptx)
    assert "mma.sync.aligned.m16" not in ptx
    assert re.search(TMA_LOAD, ptx) and "setmaxnreg.inc" in ptx
    # Less than this cannot hold three stages.
    assert used["shared_bytes"] >= 96 * 1024
    assert used["spill_bytes"] <= spill_bytes


@pytest.mark.parametrize(
    ("name", "abi", "instruction"),
    [
        ("gemm-4096-nn", "portable", "m64n256k16.f32.bf16"),
        ("gemm-4096-nn", "native", "m64n256k16.f32.bf16"),
        ("gemm-4096-tt", "native", "m64n256k16.f32.bf16"),
        ("fp8", "portable", "m64n256k32.f32.e4m3"),
        ("int8", "native", r"m64n256k32\S*s32.s8"),
        ("batched", "portable", "m64n256k16.f32.bf16"),
        ("bias-gelu", "native", "m64n256k16.f32.bf16"),
        ("gated-mlp", "portable", "m64n128k16.f32.bf16"),
    ],
)
def test_mmas_stay_in_flight_and_never_touch_their_operands(name, abi, instruction):
    ptx, _, used = compiled(name, abi)
    check_tensor_core_pipeline(ptx, used, instruction)
    assert re.search(r"wgmma\.wait_group\.sync\.aligned\s+[1-9]", ptx)
    assert not re.search(A_IN_REGISTERS, ptx)
    # Only the portable convention builds its tensor maps on the device.
    assert ("tensormap.replace" in ptx) == (abi == "portable")


@pytest.mark.parametrize(
    ("name", "instruction"),
    [("tf32", r"m64n\d+k8.f32.tf32"), ("dequantising", r"m64n\d+k16.f32.bf16")],
)
def test_converted_operands_reach_the_tensor_cores(name, instruction):
    ptx, _, used = compiled(name)
    check_tensor_core_pipeline(ptx, used, instruction)


@pytest.mark.parametrize("name", ["attn-8k-d64", "attn-8k-d128"])
def test_the_groups_of_attention_ping_pong(name):
    ptx, remarks, used = compiled(name, "native")
    assert "ping-pong" in remarks and re.search(r"bar(rier)?\.arrive\s+%r", ptx)
    assert used["spill_bytes"] == 0


def test_gathered_rows_are_copied_asynchronously():
    ptx, _, used = compiled("expert")
    check_tensor_core_pipeline(ptx, used, "m64n256k16.f32.bf16")
    assert re.search(r"cp\.async\.c[ag]\.shared\.global[^;]*, 16", ptx)


@pytest.mark.parametrize(
    ("name", "abi", "spill_bytes"),
    [
        ("attn-8k-d128", "native", COPY_WARP_SPILL_BYTES),
        ("attn-8k-d128-causal", "portable", COPY_WARP_SPILL_BYTES),
        ("attn-window-bias", "native", 64),
    ],
)
def test_attention_keeps_its_weights_in_registers(name, abi, spill_bytes):
    ptx, remarks, used = compiled(name, abi)
    check_tensor_core_pipeline(ptx, used, "m64n128k16.f32.bf16", spill_bytes)
    assert re.search(A_IN_REGISTERS, ptx) and "ex2.approx" in ptx
    assert ("[tile-split-loops, passed]" in remarks) == (name != "attn-8k-d128")


SWAPPED = "with its operands swapped"


@pytest.mark.parametrize(
    ("name", "instruction", "has_a_in_registers", "remark"),
    [
        ("attn-fp8-vt", "m64n128k32.f32.e4m3", True, "shuffled within each warp"),
        ("fp8-block-scaled", "m64n128k32.f32.e4m3", False, "waited for late"),
        ("int4-m16", "m64n16k16.f32.bf16", True, SWAPPED),
        ("paged-gqa", "m64n8k16.f32.bf16", False, SWAPPED),
        ("paged-latent", "m64n16k16.f32.bf16", False, SWAPPED),
        ("grouped-8", "m64n256k16.f32.bf16", False, "through a window"),
    ],
)
def test_kernels_of_language_models_keep_their_fast_paths(
    name, instruction, has_a_in_registers, remark
):
    ptx, remarks, used = compiled(name)
    assert f"wgmma.mma_async.sync.aligned.{instruction}" in ptx
    assert re.search(TMA_LOAD, ptx) and "mma.sync.aligned.m16" not in ptx
    assert bool(re.search(A_IN_REGISTERS, ptx)) == has_a_in_registers
    assert remark in remarks and "[tile-gpu-pipeline, passed]" in remarks
    assert used["spill_bytes"] == 0


@pytest.mark.parametrize("call", [1, 2])
def test_attention_backward_overlaps_its_mmas_and_keeps_them_in_registers(call):
    ptx, remarks, used = compiled("attn-back-d128", call=call)
    check_tensor_core_pipeline(ptx, used, "m64n128k16.f32.bf16", spill_bytes=64)
    assert re.search(A_IN_REGISTERS, ptx) and "[tile-gpu-pipeline, passed]" in remarks


def test_hoisting_is_given_up_before_an_mma_is_repeated():
    _, remarks, used = compiled("attn-d256-128x128")
    assert "is cut along" not in remarks and "loops over tile blocks" in remarks
    assert used["spill_bytes"] == 0


def test_a_small_spill_gives_way_to_a_schedule_that_is_nearly_as_fast():
    workload = attention_workload("wide heads", "", (32, 4096, 256), False)
    bytecode = Specialisation.of(workload.calls(Tile((64, 128)))[0]).export()
    build = Ours(TOOLS, "sm_90a", "portable").compile(bytecode)
    assert build.cubin and resources(build)["spill_bytes"] <= 64


@pytest.mark.parametrize("abi", ["portable", "native"])
def test_ampere_keeps_a_wide_gemm_in_registers(abi):
    ptx, remarks, used = compiled("gemm-4096-nn", abi, arch="sm_80")
    assert "mbarrier" not in ptx
    assert "copy 2 tiles ahead" in remarks and "during the step before" in remarks
    assert used["spill_bytes"] == 0


@pytest.mark.parametrize("name", ["gemm-4096-nn", "fp8", "attn-8k-d64-causal"])
def test_sm_120_copies_by_tma_within_its_shared_memory(name):
    ptx, _, used = compiled(name, arch="sm_120")
    assert re.search(TMA_LOAD + "::cta", ptx) and "setmaxnreg" in ptx
    assert ("e4m3.e4m3" in ptx) == (name == "fp8")
    assert 0 < used["shared_bytes"] <= 99 * 1024
    assert used["spill_bytes"] == 0


def test_a_lean_copying_role_ends_a_small_spill_unless_the_schedule_is_given(tmp_path):
    workload = attention_workload("usual", "", (32, 4096, 128), False)
    bytecode = Specialisation.of(workload.calls(Tile((128, 64)))[0]).export()

    def schedule(*flags):
        command = ["tile-translate", "--print-schedule", "--arch=sm_120", "--remarks"]
        done = subprocess.run(
            [*command, *flags], input=bytecode, capture_output=True, check=True
        )
        return done.stdout.decode(), done.stderr.decode()

    lean = ", copy_registers = 24>} {}"
    text, remarks = schedule("--pipeline-options=occupancy=7")
    assert lean in text and "spill stores" not in remarks
    assert remarks.count("occupancy = 7 is dropped") == 1
    (tmp_path / "usual.mlir").write_text(text.replace(lean, ">} {}"))
    text, remarks = schedule(f"--schedule={tmp_path}/usual.mlir")
    assert lean not in text and "spill stores" in remarks
