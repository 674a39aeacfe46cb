"""Each fault is reported at its line, and its nearest correct kernel passes."""

import numpy as np
import pytest
from nvvm_kernel import Kernel


def words(count=256):
    return np.arange(count, dtype=np.int32)


@pytest.mark.parametrize("memory", ["shared", "global"])
@pytest.mark.parametrize("distance", [1, 32])
@pytest.mark.parametrize(
    "order", ["store load", "load store", "store store", "atomic load"]
)
def test_race(check, memory, distance, order):
    def build(broken):
        k = Kernel(words(), threads=64)
        base = k.shared if memory == "shared" else k.args[0]
        k.store(base[k.tid * 4], 1000)
        k.barrier()
        for step, kind in enumerate(order.split()):
            if step and not broken:
                k.sync_warp() if distance == 1 else k.barrier()
            pointer = base[(k.tid ^ distance * step) * 4]
            if kind == "load":
                k.load(pointer)
            elif kind == "store":
                k.store(pointer, k.tid)
            else:
                k.atomic("add", pointer, 1)
        return k

    check(build, "race", "llvm.load|llvm.store|llvm.atomicrmw")


def test_write_races_with_any_of_many_readers(check):
    def build(broken):
        k = Kernel(words(), threads=96)
        k.load(k.args[0])
        with k.when(k.value(0) < k.tid // 32 if broken else k.value(1, "i1")):
            k.barrier(id=1, threads=64 if broken else 96)
        with k.when(k.tid.equals(95)):
            k.store(k.args[0], 5)
        return k

    check(build, "race", "llvm.load|llvm.store")


def test_stores_of_one_value_do_not_race(check):
    def build(broken):
        k = Kernel(words(), threads=64)
        for _ in range(2):
            k.store(k.shared, k.tid // 32 if broken else 3)
            k.op("nvvm.elect.sync -> i1", "i1")
        k.barrier()
        k.load(k.shared)
        return k

    check(build, "race", "llvm.store")


@pytest.mark.parametrize("fenced", [False, True])
def test_atomics_order_only_with_release_and_acquire(check, fenced):
    def build(broken):
        k = Kernel(words(), threads=64)
        relaxed = broken or fenced
        fence = ["llvm.fence acq_rel"] * (fenced and not broken)
        with k.when(k.tid.equals(32)):
            k.store(k.args[0][4], 7)
            k.emit(*fence)
            k.store(k.args[0], 1, "monotonic" if relaxed else "release")
        with k.when(k.tid.equals(0)):
            ordering = "monotonic" if relaxed else "acquire"
            k.spin_until(lambda: k.load(k.args[0], ordering=ordering).equals(1))
            k.emit(*fence)
            k.load(k.args[0][4])
        return k

    check(build, "race", "llvm.load")


@pytest.mark.parametrize(
    ("memory", "good", "bad", "message"),
    [
        (
            "global",
            1020,
            1024,
            "out of bounds: read of 4 bytes at byte 1024 of argument 0",
        ),
        ("global", 0, -4, "out of bounds: read of 4 bytes at byte -4 of argument 0"),
        ("global", 4, 2, "misaligned"),
        ("shared", 0, 1024, "out of bounds: read of 4 bytes at byte 1024 of shared"),
        ("shared", 0, 128, "uninitialised"),
        ("local", 28, 32, "out of bounds"),
    ],
)
def test_bad_address(check, memory, good, bad, message):
    def build(broken):
        k = Kernel(words(), words())
        local = k.op(
            f"llvm.alloca {k.value(8)} x i32 : (i32) -> !llvm.ptr", "!llvm.ptr"
        )
        k.store(k.shared[k.tid * 4], 0)
        k.barrier()
        base = {"global": k.args[0], "shared": k.shared, "local": local}[memory]
        if memory == "shared":
            base = base.cast("addrspacecast", "!llvm.ptr")
        k.load(base[bad if broken else good])
        return k

    check(build, message, "llvm.load")


def test_cp_async_needs_its_own_group_waited_for(check):
    def build(broken):
        k = Kernel(words())
        k.cp_async(k.shared[k.tid * 4], k.args[0], 4, 4)
        k.emit("nvvm.cp.async.commit.group", f"nvvm.cp.async.wait.group {int(broken)}")
        k.load(k.shared[k.tid * 4])
        return k

    check(build, "missing wait", "llvm.load")


def multiply(k):
    descriptor = k.descriptor(0, 128, 0, 0)
    return k.wgmma("8 f16 f16 f32", [descriptor], descriptor, [k.value(0.0, "f32")] * 4)


@pytest.mark.parametrize("side", ["producer", "consumer"])
@pytest.mark.parametrize("mistake", ["absent", "early", "global"])
def test_proxy_fence_anywhere_between_write_and_wgmma(check, side, mistake):
    def build(broken):
        k = Kernel(words(), threads=160)
        barrier = k.new_mbarrier(512, 32)

        def fence(here):
            if side == here and not broken:
                k.fence_proxy()
            elif side == here and mistake == "global":
                k.fence_proxy("async.global")

        if mistake == "early":
            k.fence_proxy()
        with k.when((k.tid // 32).equals(4)):
            k.store(k.shared[k.tid % 32 * 8], k.value(0, "i64"))
            fence("producer")
            k.arrive(barrier)
        with k.when(k.tid < 128):
            k.wait(barrier)
            fence("consumer")
            k.tie("wgmma_wait 0", multiply(k))
        return k

    check(build, "missing proxy fence", "tile_nvvm.wgmma ")


@pytest.mark.parametrize("then", ["overwrite", "exit"])
def test_wgmma_reads_until_its_wait(check, then):
    def build(broken):
        k = Kernel(words(), threads=128)
        k.store(k.shared[k.tid * 4], 0)
        k.fence_proxy()
        k.barrier()
        k.tie(f"wgmma_wait {int(broken)}", multiply(k))
        k.barrier()
        if then == "overwrite":
            k.store(k.shared[k.tid * 4], 1)
        return k

    check(
        build,
        "missing wait",
        "llvm.store" if then == "overwrite" else "tile_nvvm.wgmma ",
    )


def tma_kernel(
    omit=None, sizes=(64, 8), strides=(128,), box=(64, 4), swizzle=0, corner=(0, 0)
):
    """Loads a box twice, changes it, and stores it; less the step named by `omit`."""
    k = Kernel(words(), np.zeros(128, np.uint8), threads=64, shared=2048)
    map = k.build_map(
        k.args[1], 1024, k.args[0], sizes, strides, box, swizzle, omit != "acquire"
    )
    full, empty = k.new_mbarrier(1200, 1), k.new_mbarrier(1208, 64)
    leader, mine = k.tid.equals(0), k.shared[k.tid * 8]
    for phase in range(2):
        with k.when(leader):
            if omit != "empty":
                k.wait(empty, phase ^ 1)
            k.arrive(full, expect=1024 if omit == "bytes" else 512)
            k.tma_load(k.shared, map, full, corner)
        if omit != "full":
            k.wait(full, phase)
        value = k.load(mine)
        k.arrive(empty)
    k.store(mine, value + 1)
    if omit != "fence":
        k.fence_proxy()
    k.barrier()
    with k.when(leader):
        k.tma_store(map, k.shared, (0, 4))
        k.emit(f"nvvm.cp.async.bulk.wait_group {int(omit == 'read')} {{read}}")
        k.store(k.shared, 0)
        if omit != "write":
            k.emit("nvvm.cp.async.bulk.wait_group 0")
        k.load(k.args[0][512])
    return k


@pytest.mark.parametrize(
    ("omit", "message", "op"),
    [
        ("acquire", "missing proxy fence: the tensor map", "bulk.tensor"),
        ("empty", ("race", "missing wait"), "bulk.tensor|llvm.load"),
        ("full", ("missing wait", "uninitialised"), "llvm.load"),
        ("bytes", "deadlock", "mbarrier_wait"),
        ("fence", "missing proxy fence", "bulk.tensor.global"),
        ("read", "missing wait", "llvm.store"),
        ("write", "missing wait", "llvm.load"),
    ],
)
def test_tma_protocol(check, omit, message, op):
    check(lambda broken: tma_kernel(omit if broken else None), message, op)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strides": (136,)}, "bad tensor map: axis 1 has a stride of 136"),
        ({"strides": (2**40,)}, "bad tensor map: axis 1 has a stride of 1099511627776"),
        ({"sizes": (64, 0)}, "bad tensor map: axis 1 has size 0"),
        ({"box": (8, 257)}, "bad tensor map: axis 1 has a box of 257"),
        ({"box": (4, 64)}, "bad tensor map: a row of its box has 8 bytes"),
        ({"swizzle": 64}, "bad tensor map: a row of its box has 128 bytes, more than"),
        ({"corner": (0,)}, "bad tensor map: its rank is 2"),
        ({"corner": (3, 0)}, "misaligned"),
        ({"strides": (512,)}, "out of bounds: read"),
        ({"sizes": (59, 8)}, "out of bounds: a TMA store writes whole 16-byte pieces"),
    ],
)
def test_bad_tensor_map(tmp_path, change, message):
    found, line = tma_kernel(**change).fault(tmp_path)
    assert found.startswith(message)
    assert "bulk.tensor" in line


def test_mbarrier_must_be_initialised(check):
    def build(broken):
        k = Kernel(words())
        barrier = k.new_mbarrier(0, 32)
        k.arrive(barrier[8] if broken else barrier)
        return k

    check(build, "uninitialised", "mbarrier.arrive")


def test_barrier_deadlock(check):
    def build(broken):
        k = Kernel(words(), threads=96)
        with k.when(k.tid < 64):
            k.barrier(id=1, threads=96 if broken else 64)
        return k

    check(build, "deadlock", "nvvm.barrier")


def test_spin_deadlock(check):
    def build(broken):
        k = Kernel(words(), threads=1)
        k.atomic("add", k.args[0], 1)
        k.spin_until(lambda: k.load(k.args[0], ordering="acquire").equals(3 + broken))
        return k

    check(build, "deadlock", "llvm.load", grid=3)


def test_register_budget(check):
    def build(broken):
        k = Kernel(words(), threads=384)
        with k.when(k.tid < 128):
            k.emit("nvvm.setmaxregister decrease 40")
        with k.when(k.value(127) < k.tid):
            k.emit(f"nvvm.setmaxregister increase {240 if broken else 232}")
        return k

    check(build, "deadlock", "setmaxregister")


@pytest.mark.parametrize(
    ("op", "name"),
    [
        ("nvvm.fence.sc.cluster", "'nvvm.fence.sc.cluster'"),
        (
            'llvm.inline_asm has_side_effects "pmevent 1;", "" : () -> ()',
            "inline PTX: pmevent 1;",
        ),
        ('llvm.call_intrinsic "llvm.nvvm.exit"() : () -> ()', "'llvm.nvvm.exit'"),
        ("llvm.call @abort() : () -> ()", "'abort'"),
    ],
)
def test_unmodelled_op_is_named(tmp_path, op, name):
    k = Kernel(words())
    k.declarations.append("llvm.func @abort()")
    k.emit(op)
    message, line = k.fault(tmp_path)
    assert message.startswith("the simulator does not model") and name in message
    assert line == op


def test_native_launch_builds_maps_and_is_persistent(tmp_path):
    k = Kernel(words(), np.zeros(16, np.int32), threads=1)
    k.parameters += [
        "%map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64 : i64}",
        *[f"%{axis}: i32" for axis in "xyz"],
    ]
    k.attributes += [
        "tile.persistent",
        (
            "tile.tensor_maps = [{element_type = 8, swizzle_bytes = 0, base = 0, "
            "box = array<i64: 2, 2>, sizes = array<i64: 8, 16>, strides = array<i64: 8>}]"
        ),
    ]
    barrier = k.new_mbarrier(512, 1)
    k.arrive(barrier, expect=32)
    k.tma_load(k.shared, "%map", barrier, (2, 1))
    k.wait(barrier)
    launched = k.op("nvvm.read.ptx.sreg.nctaid.x : i32", "i32")
    logical = k.op("llvm.mul %x, %y : i32", "i32")
    k.store_registers(
        k.args[1][k.block * 16],
        [launched, logical, k.load(k.shared), k.load(k.shared[16])],
    )
    assert k.run(tmp_path, grid="5,2")[1][:4].tolist() == [4, 10, 20, 36]
