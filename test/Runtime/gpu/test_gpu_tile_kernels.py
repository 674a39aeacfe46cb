"""From hand-written IR to results on a GPU, in both calling conventions."""

import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_array_equal
from tile_mlir import LaunchConfig, Module, launch

pytestmark = pytest.mark.parametrize("abi", ["portable", "native"])

ONE = LaunchConfig(1)
MATMUL = Path(__file__).parents[3] / "examples/matmul.mlir"


def test_numbers_take_the_parameters_types(translate, abi, stream, upload, download):
    values = {
        np.bool_: True,
        np.int8: -7,
        np.int16: -300,
        np.int32: -(2**31),
        np.int64: 2**40 + 1,
    }
    values |= {np.float16: 0.1, bfloat16: 0.1, np.float32: 0.1, np.float64: 0.1}
    outs = {dtype: upload(np.zeros(1, dtype)) for dtype in values}
    kernel = Module(translate("scalars.mlir", abi)).get_kernel("scalars")
    launch(
        stream,
        ONE,
        kernel,
        *(item for dtype in values for item in (outs[dtype], values[dtype])),
    )
    for dtype, value in values.items():
        assert download(outs[dtype], dtype)[0] == dtype(value), dtype


def test_inline_ptx(translate, abi, stream, upload, download):
    values = np.random.default_rng(0).integers(0, 2**32, 1024, np.uint32)
    kernel, buffer = (
        Module(translate("inline-ptx.mlir", abi)).get_kernel("count_bits"),
        upload(values),
    )
    launch(stream, ONE, kernel, buffer)
    assert_array_equal(download(buffer, np.uint32), np.bitwise_count(values))


def test_grid_barrier(translate, abi, stream, upload, download, find_resident_limit):
    kernel = Module(translate("grid-barrier.mlir", abi)).get_kernel("rotate")
    # Grids of other sizes follow one another, so the barrier must leave no state behind.
    for blocks in [find_resident_limit(kernel, 0, 0), 1, 7]:
        values = np.arange(blocks * 128, dtype=np.int32)
        buffer = upload(values)
        launch(stream, LaunchConfig(blocks), kernel, buffer, 10)
        assert_array_equal(download(buffer, np.int32), np.roll(values, -10 * 128))


def test_dependent_launch(hopper, translate, abi, device, stream, upload, download):
    module = Module(translate("dependent-launch.mlir", abi))
    producer, consumer = module.get_kernel("producer"), module.get_kernel("consumer")
    values = np.arange(128, dtype=np.float32)
    a, b, partial, out = (upload(values * factor) for factor in (1, 3, 0, 0))

    def measure(dependent, producer_steps=1_000_000):
        partial.fill(0, stream)
        out.fill(0, stream)
        config = LaunchConfig(1, programmatic_dependent_launch=dependent)
        start = stream.record(device.create_event(timing=True))
        launch(stream, ONE, producer, a, partial, producer_steps)
        launch(stream, config, consumer, b, partial, out, 1_000_000)
        end = stream.record(device.create_event(timing=True))
        assert_array_equal(
            download(out, np.float32), 4 * values + producer_steps + 1_000_000
        )
        return end - start

    serial, overlapped = (
        min(measure(dependent) for _ in range(5)) for dependent in (False, True)
    )
    print(
        f"dependent launch, {abi}: {serial:.2f} ms in order, {overlapped:.2f} ms overlapped"
    )
    assert overlapped < 0.75 * serial
    # With a slower producer, a load above the wait would find nothing yet.
    measure(True, producer_steps=3_000_000)


def test_eight_threads_launch_one_tma_kernel(
    hopper, translate, abi, device, upload, download
):
    threads, launches, windows = 8, 10_000, 1500
    rows, depth, columns = 4, 128, 256
    assert b"cp.async.bulk.tensor" in translate(MATMUL, abi, "ptx")
    kernel = Module(translate(MATMUL, abi)).get_kernel("matmul")
    # Each launch multiplies another window of rows, exactly, into a place of its own.
    generator = np.random.default_rng(0)
    lhs = generator.integers(-1, 2, (threads, windows + rows, depth)).astype(np.float32)
    rhs = generator.integers(-1, 2, (threads, depth, columns)).astype(np.float32)
    a, b = ([upload(matrix.astype(bfloat16)) for matrix in side] for side in (lhs, rhs))
    c = [device.allocate(2 * launches * rows * columns) for _ in range(threads)]
    streams, config = (
        [device.create_stream() for _ in range(threads)],
        LaunchConfig((1, 2)),
    )

    def work(thread):
        stream = streams[thread]
        c[thread].fill(0xFF, stream)
        for index in range(launches):
            window = (
                a[thread].handle + 2 * depth * (index % windows),
                rows,
                depth,
                depth,
                1,
            )
            place = (
                c[thread].handle + 2 * rows * columns * index,
                rows,
                columns,
                columns,
                1,
            )
            launch(
                stream,
                config,
                kernel,
                *window,
                b[thread],
                depth,
                columns,
                columns,
                1,
                *place,
            )
        stream.sync()

    def measure_memory():
        resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
        return np.array([resident_pages * resource.getpagesize(), -device.free_memory])

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))
        before = measure_memory()
        list(pool.map(work, range(threads)))
        host_growth, device_growth = measure_memory() - before

    taken = np.arange(launches)[:, None] % windows + np.arange(rows)
    for thread in range(threads):
        expected = (lhs[thread] @ rhs[thread]).astype(bfloat16)[taken]
        wrong = (download(c[thread], bfloat16).reshape(expected.shape) != expected).any(
            (1, 2)
        )
        assert not wrong.any(), (
            f"thread {thread}: launches {np.flatnonzero(wrong)} are wrong"
        )
    print(
        f"80,000 launches, {abi}: host grew by {host_growth} bytes, device by {device_growth}"
    )
    assert host_growth < 32 * threads * launches
    assert device_growth <= 0


@pytest.mark.parametrize("side", [256, 1152, 2048])
def test_launches_in_a_row_keep_their_order(
    hopper, translate, abi, stream, upload, download, side
):
    """Each product moves every row, and overwrites what the one before it read."""
    kernel = Module(translate(MATMUL, abi)).get_kernel("matmul")
    generator = np.random.default_rng(0)
    order = generator.permutation(side)
    values = generator.integers(-99, 100, (side, side)).astype(bfloat16)
    mover = upload(np.eye(side, dtype=np.float32)[order].astype(bfloat16))
    source, target = upload(values), upload(np.zeros_like(values))
    config, rows = LaunchConfig((side // 128, side // 128)), np.arange(side)
    for _ in range(200):
        arrays = [x for y in (mover, source, target) for x in (y, side, side, side, 1)]
        launch(stream, config, kernel, *arrays)
        source, target, rows = target, source, rows[order]
    assert_array_equal(download(source, bfloat16).reshape(side, side), values[rows])
