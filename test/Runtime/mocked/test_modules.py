"""Loading: kernel lists, and cubins and launch records that are wrong."""

import contextlib
import random
import sys
from pathlib import Path

import pytest
from mock_driver import make_cubin, make_record, tensor_map, words
from tile_mlir import CubinError, CudaError, LaunchConfig, launch

TYPES = ["ptr:f32", "i32"]
RECORD = make_record(TYPES, maps=[tensor_map(0, [8, 8], [-2, 8], [-2])])
KERNELS = {"k": [8, 4, 128]}


def test_kernels_are_listed_and_found(driver):
    module = driver.load(
        bytearray(make_cubin()), {"plain": [8, 2], "_Z5storeIfEvPT_": []}
    )
    assert module.kernel_names == ["_Z5storeIfEvPT_", "plain"]
    kernel = module.get_kernel("plain")
    assert (kernel.name, kernel.parameter_sizes) == ("plain", [8, 2])
    with pytest.raises(
        ValueError, match="no kernel `store`; it has _Z5storeIfEvPT_, plain"
    ):
        module.get_kernel("store")


def test_a_module_with_no_kernels(driver):
    with pytest.raises(ValueError, match="it has none"):
        driver.load(make_cubin(), {}).get_kernel("k")


def test_a_kernel_keeps_its_module(driver):
    kernel = driver.foreign_kernel()
    assert driver.take_log("cuModuleUnload") == []
    del kernel
    assert len(driver.take_log("cuModuleUnload")) == 1


def test_the_launchers_own_parameters_are_hidden_and_never_probed_past(driver):
    assert driver.load(make_cubin(RECORD), KERNELS).get_kernel("k").parameter_sizes == [
        8,
        4,
    ]
    assert [call[1] for call in driver.take_log("cuFuncGetParamInfo")] == [0, 1, 2]


def test_another_architecture(driver):
    with pytest.raises(
        CubinError, match=r"cubin for sm_80 on Mock 0 \(sm_90\).*Compile again"
    ):
        driver.load(make_cubin(sm=80), {})


@pytest.mark.parametrize(
    "image", [b"", b".version 9.0\n", Path(sys.executable).read_bytes()], ids=len
)
def test_what_is_no_cubin(driver, image):
    with pytest.raises(CubinError, match="not a cubin"):
        driver.load(image, {})


def test_no_truncated_cubin_reaches_the_driver(driver):
    cubin = make_cubin(RECORD)
    for size in range(4, len(cubin)):
        with pytest.raises(CubinError, match="truncated"):
            driver.load(cubin[:size], KERNELS)
    assert driver.take_log() == []


def test_every_truncated_record_is_refused(driver):
    for size in range(len(RECORD)):
        with pytest.raises(CubinError, match="ends early"):
            driver.load(make_cubin(RECORD[:size]), KERNELS)


def with_map(*fields):
    return make_record(TYPES, maps=[tensor_map(*fields)])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (
            words(5) + RECORD[8:],
            "has version 5, and this runtime reads versions 2 to 4",
        ),
        (words(1) + RECORD[8:], "has version 1"),
        (make_record(TYPES, cluster=0), "cluster size"),
        (make_record(TYPES, cluster=9), "cluster size"),
        (make_record(TYPES, uses_pdl=2), "flag"),
        (make_record(TYPES, max_blocks=-1), "limit on the grid"),
        (words(3, 2**62), "ends early"),
        (words(3, 1, -1), "ends early"),
        (RECORD + b"\0", "past its last kernel"),
        (make_record(TYPES, name=b"gone\xff"), "names `gone.`"),
        (make_record(TYPES, threads=0), "thread count"),
        (make_record(TYPES, shared=-1), "shared memory"),
        (make_record(TYPES, persistent=2), "flag"),
        (
            make_record(TYPES, persistent=1, cooperative=1),
            "both cooperative and persistent",
        ),
        (
            make_record(["ptr", "i64"]),
            "parameter 1 of `k` 8 bytes, and the code gives it 4",
        ),
        (make_record([*TYPES, "i8", "i8"]), "parameter 2"),
        (with_map(0, [], [], []), "rank"),
        (with_map(0, [8] * 6, [8] * 6, [8] * 5), "rank"),
        (with_map(0, [8, 8], [8], [8]), "rank"),
        (with_map(0, [257], [8], []), "box side"),
        (with_map(1, [8], [8], []), "base"),
        (with_map(2, [8], [8], []), "base"),
        (with_map(0, [8], [-1], []), "integer parameter"),
        (with_map(0, [8], [-(2**63)], []), "integer parameter"),
        (with_map(0, [8], [8], [], 13), "element type"),
        (with_map(0, [8], [8], [], 7, 16), "swizzle"),
    ],
    ids=lambda item: item if isinstance(item, str) else "",
)
def test_faulty_records(driver, record, message):
    with pytest.raises(CubinError, match=message):
        driver.load(make_cubin(record), KERNELS).get_kernel("k")


def test_damaged_bytes_give_errors_or_launches(driver, stream):
    generator, attempts = random.Random(0), 3000
    for _ in range(attempts):
        cubin = bytearray(make_cubin(RECORD))
        for _ in range(2):
            cubin[generator.randrange(len(cubin))] = generator.choice(
                [0, 1, 0x7F, 0x80, 0xFF]
            )
        with contextlib.suppress(CubinError, ValueError):
            launch(
                stream,
                LaunchConfig(1),
                driver.load(cubin, KERNELS).get_kernel("k"),
                16,
                8,
            )
    assert 0 < len(driver.take_log("cuLaunchKernelEx")) < attempts


@pytest.mark.parametrize(
    "call",
    [
        "cuModuleLoadData",
        "cuModuleEnumerateFunctions",
        "cuModuleGetFunction",
        "cuFuncGetParamInfo",
        "cuFuncSetAttribute",
        "cuOccupancyMaxActiveBlocksPerMultiprocessor",
    ],
)
def test_a_failure_while_loading_is_reported_and_leaks_nothing(driver, call):
    driver.fail_once(call, 999)
    with pytest.raises(CudaError, match=f"{call} failed"):
        driver.tile_kernel("i32", shared=100_000, persistent=1)
