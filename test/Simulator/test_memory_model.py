"""PTX's scopes and orders between blocks, on kernels at the NVVM level."""

import numpy as np
import pytest
from nvvm_kernel import GLOBAL, Kernel

RACE = "race"
ACCESS = "llvm.load|llvm.store|llvm.atomicrmw"


def zeros(count=256):
    return np.zeros(count, np.int32)


def wait_for(k, flag, value, ordering):
    k.spin_until(lambda: k.load(flag, ordering=ordering).equals(value))


def pass_message(store, load, before=None, after=None, k=None, sender=None):
    """A sender writes data and sets a flag. The others wait for it and read the data."""
    k = k or Kernel(zeros(), threads=1)
    flag, data = k.args[0], k.args[0][4]
    sends = sender or k.block.equals(1)
    with k.when(sends):
        k.store(data, 7)
        if before:
            k.fence(before)
        k.store(flag, 1, store)
    with k.when(sends ^ 1):
        wait_for(k, flag, 1, load)
        if after:
            k.fence(after)
        k.load(data)
    return k


@pytest.mark.parametrize(
    "wrong",
    [
        ("monotonic", "acquire"),
        ("release", "monotonic"),
        ("release block", "acquire"),
        ("release", "acquire block"),
        ("release cluster", "acquire cluster"),
    ],
    ids=str,
)
def test_message_needs_release_and_acquire_at_device_scope(check, wrong):
    right = ("release device", "acquire")
    check(lambda broken: pass_message(*(wrong if broken else right)), RACE, ACCESS, 3)


@pytest.mark.parametrize(
    "wrong",
    [
        (None, "acquire"),
        ("release", None),
        ("acquire", "acquire"),
        ("release", "release"),
        ("release block", "acquire"),
        ("release", "acquire block"),
    ],
    ids=str,
)
def test_fences_make_relaxed_accesses_release_and_acquire(check, wrong):
    def build(broken):
        fences = wrong if broken else ("release", "acquire")
        return pass_message("monotonic", "monotonic", *fences)

    check(build, RACE, "llvm.load", 3)


@pytest.mark.parametrize("store", ["release block", "release device"])
def test_block_scope_orders_the_threads_of_one_block(check, store):
    def build(broken):
        k = Kernel(zeros(), threads=64)
        load = "monotonic block" if broken else "acquire block"
        return pass_message(store, load, k=k, sender=k.tid.equals(40))

    check(build, RACE, "llvm.load")


def in_pairs(k):
    k.attributes.append("nvvm.cluster_dim = array<i32: 2, 1, 1>")
    return k


def test_cluster_scope_orders_the_blocks_of_one_cluster(check):
    def build(broken):
        scope = "block" if broken else "cluster"
        k = in_pairs(Kernel(zeros(), threads=1))
        return pass_message(f"release {scope}", f"acquire {scope}", k=k)

    check(build, RACE, ACCESS, 2)


def test_the_clusters_barrier_orders_only_its_own_blocks(check):
    def build(broken):
        k = in_pairs(Kernel(zeros(), threads=1))
        k.store(k.args[0][k.block * 4], 1)
        k.emit("nvvm.cluster.arrive", "nvvm.cluster.wait")
        k.load(k.args[0][(k.block ^ (2 if broken else 1)) * 4])
        return k

    check(build, RACE, ACCESS, 4)


def test_atomics_of_block_scope_race_between_blocks(check):
    def build(broken):
        k = Kernel(zeros())
        k.atomic("add", k.args[0], 1, "monotonic block" if broken else "monotonic")
        k.atomic("add", k.args[0][k.block * 4 + 4], 1, "monotonic block")
        return k

    check(build, RACE, "llvm.atomicrmw", 2)


def test_an_update_continues_a_release_sequence_and_a_store_ends_it(check):
    def build(broken):
        k = Kernel(zeros(), threads=1)
        flag, data = k.args[0], k.args[0][4]
        with k.when(k.block.equals(0)):
            k.store(data, 7)
            k.store(flag, 1, "release")
        with k.when(k.block.equals(1)):
            wait_for(k, flag, 1, "monotonic")
            k.store(flag, 2, "monotonic") if broken else k.atomic("add", flag, 1)
        with k.when(k.block.equals(2)):
            wait_for(k, flag, 2, "monotonic")
            k.load(flag, ordering="acquire")
            k.load(data)
        return k

    check(build, RACE, "llvm.load", 3)


@pytest.mark.parametrize("mistake", ["acquire", "barrier"])
def test_order_passes_along_a_chain_of_blocks(check, mistake):
    """In each block one thread acquires and another releases."""

    def build(broken):
        k = Kernel(zeros(), threads=33)
        data, flag = k.args[0], k.args[0][k.block * 4 + 4]
        with k.when(k.tid.equals(32)):
            with k.when(k.block.equals(0)):
                k.store(data, 7)
            with k.when(k.value(0) < k.block):
                wait_for(k, flag, 1, "monotonic")
                with k.when(
                    k.block.equals(25 if broken and mistake == "acquire" else 0) ^ 1
                ):
                    k.fence("acquire")
            with k.when(k.value(9) < k.block):
                k.load(data)
        with k.when(k.block.equals(25 if broken and mistake == "barrier" else 39) ^ 1):
            k.barrier()
        with k.when(k.tid.equals(0)):
            k.store(flag[4], 1, "release")
        return k

    check(build, RACE, ACCESS, 40)


def test_a_release_covers_only_what_came_before(check):
    def build(broken):
        k = Kernel(zeros(), threads=1)
        flag, data = k.args[0], k.args[0][4]
        with k.when(k.block.equals(0)):
            k.store(data, 7)
            k.store(flag, 1, "release")
            k.store(data[4], 7)
            k.store(flag[12], 1, "release")
        with k.when(k.block.equals(1)):
            wait_for(k, flag, 1, "acquire")
            k.load(data[4] if broken else data)
        return k

    check(build, RACE, ACCESS, 2)


@pytest.mark.parametrize("distance", [61, 64, 256])
def test_order_stays_with_its_address(check, distance):
    def build(broken):
        k = Kernel(zeros(512), threads=64)
        flag, other, data = k.args[0], k.args[0][4 * distance], k.args[0][4]
        with k.when(k.tid.equals(32)):
            k.store(data, 7)
            k.store(flag, 1, "release")
            k.store(other, 1, "monotonic")
        with k.when(k.tid.equals(0)):
            wait_for(k, other if broken else flag, 1, "acquire")
            k.load(data)
        return k

    check(build, RACE, "llvm.load")


def test_a_failed_compare_and_swap_only_reads(check):
    def build(broken):
        k = Kernel(zeros(), threads=1)
        with k.when(k.block.equals(0)):
            expected, desired = k.value(0 if broken else 5), k.value(1)
            k.op(
                f"llvm.cmpxchg {k.args[0]}, {expected}, {desired} monotonic monotonic "
                f": {GLOBAL}, i32",
                "",
            )
        with k.when(k.block.equals(1)):
            k.load(k.args[0])
        return k

    check(build, RACE, "llvm.load|llvm.cmpxchg", 2)


@pytest.mark.parametrize("by", ["update", "load"])
def test_whoever_has_seen_an_atomic_write_may_overwrite_it(check, by):
    def build(broken):
        k = Kernel(zeros(), threads=1)
        counter = k.args[0]
        if by == "update":
            resets = k.atomic("add", counter, 1).equals(1 if broken else 2)
        else:
            k.atomic("add", counter, 1)
            resets = k.block.equals(0)
        with k.when(resets):
            if by == "load" and not broken:
                wait_for(k, counter, 3, "monotonic")
            k.store(counter, 0)
        return k

    check(build, RACE, ACCESS, 3)


def test_a_write_races_with_any_of_many_reading_blocks(check):
    def build(broken):
        k = Kernel(zeros(), threads=1)
        counter, data = k.args[0], k.args[0][4]
        k.load(data)
        with k.when(k.block.equals(3 if broken else 99) ^ 1):
            k.fence("release")
        k.atomic("add", counter, 1)
        with k.when(k.block.equals(7)):
            wait_for(k, counter, 8, "acquire")
            k.store(data, 1)
        return k

    check(build, RACE, "llvm.store", 8)


def test_cp_async_reads_until_its_wait(check):
    def build(broken):
        k = Kernel(zeros(), threads=1)
        flag, data = k.args[0], k.args[0][4]
        with k.when(k.block.equals(0)):
            k.cp_async(k.shared, data, 4, 4)
            k.emit(
                "nvvm.cp.async.commit.group", f"nvvm.cp.async.wait.group {int(broken)}"
            )
            k.store(flag, 1, "release")
        with k.when(k.block.equals(1)):
            wait_for(k, flag, 1, "acquire")
            k.store(data, 1)
        return k

    check(build, RACE, "llvm.store", 2)


def with_map(slot_of):
    """Argument 0 is data with a map of one row of 64 bytes, and argument 2 has flags."""
    k = Kernel(zeros(), np.zeros(512, np.uint8), zeros(), shared=2048)
    slot = slot_of(k)
    return k, k.build_map(slot, 1024, k.args[0], (32,), (), (32,))


def own_slot(k):
    return k.args[1][k.block * 128]


def test_a_tma_store_writes_until_its_wait(check):
    def build(broken):
        k, map = with_map(own_slot)
        k.store(k.shared[k.tid * 4], 1)
        k.fence_proxy()
        k.barrier()
        with k.when(k.tid.equals(0)):
            with k.when(k.block.equals(0)):
                k.tma_store(map, k.shared, (0,))
                k.emit("nvvm.cp.async.bulk.wait_group 0" + " {read}" * broken)
                k.store(k.args[2], 1, "release")
            with k.when(k.block.equals(1)):
                wait_for(k, k.args[2], 1, "acquire")
                k.load(k.args[0])
        return k

    check(build, RACE, "llvm.load", 2)


@pytest.mark.parametrize("side", ["writer", "reader"])
def test_tma_needs_a_proxy_fence_after_another_blocks_store(check, side):
    def build(broken):
        k, map = with_map(own_slot)
        full = k.new_mbarrier(1200, 1)

        def fence(here):
            if here == side:
                k.fence_proxy("async.global") if not broken else k.fence("acq_rel")

        with k.when(k.tid.equals(0)):
            k.fence_proxy()
            with k.when(k.block.equals(0)):
                k.store(k.args[0], 7)
                fence("writer")
                k.store(k.args[2], 1, "release")
            with k.when(k.block.equals(1)):
                wait_for(k, k.args[2], 1, "acquire")
                fence("reader")
                k.arrive(full, expect=64)
                k.tma_load(k.shared, map, full, (0,))
                k.wait(full)
        return k

    check(build, "missing proxy fence", "bulk.tensor", 2)


def test_a_tensor_map_is_in_use_until_its_copy_is_over(check):
    def lock(k):
        with k.when(k.tid.equals(0)):
            k.spin_until(lambda: k.atomic("xchg", k.args[2], 1, "acquire").equals(0))
        k.barrier()
        return k.args[1]

    def build(broken):
        k, map = with_map(lock)
        full = k.new_mbarrier(1200, 1)
        with k.when(k.tid.equals(0)):
            k.arrive(full, expect=64)
            k.tma_load(k.shared, map, full, (0,))
            if not broken:
                k.wait(full)
            k.store(k.args[2], 0, "release")
            k.wait(full)
        return k

    check(build, RACE, "tensormap_publish", 2)


@pytest.mark.parametrize("blocks", [65, 300])
def test_blocks_that_probe_many_addresses_deadlock(check, blocks):
    """Each takes one of 64 slots, and waits for all blocks before or after giving it back."""

    def build(broken):
        k = Kernel(zeros(), threads=1)
        tries = k.op(
            f"llvm.alloca {k.value(1)} x i32 : (i32) -> !llvm.ptr", "!llvm.ptr"
        )
        counter = k.args[0][512]
        k.store(tries, 0)

        def get_slot():
            return k.args[0][k.load(tries) % 64 * 4]

        def probe():
            k.store(tries, k.load(tries) + 1)
            return k.atomic("xchg", get_slot(), 1).equals(0)

        k.spin_until(probe)
        if not broken:
            k.store(get_slot(), 0, "monotonic")
        k.atomic("add", counter, 1)
        wait_for(k, counter, blocks, "monotonic")
        return k

    check(build, "deadlock", "llvm.load|llvm.atomicrmw", blocks)


def test_a_wait_that_keeps_changing_memory_lets_later_blocks_start(flags, tmp_path):
    k = Kernel(zeros(), threads=1)
    flag, attempts = k.args[0], k.args[0][4]
    with k.when(k.block.equals(2)):
        k.store(flag, 1, "monotonic")

    def poll():
        k.atomic("add", attempts, 1)
        return k.load(flag, ordering="monotonic").equals(1)

    k.spin_until(poll)
    assert k.run(tmp_path, flags, 5)[0][0] == 1


@pytest.mark.parametrize(("trips", "is_used"), [(5000, True), (50_000, False)])
def test_a_loop_of_atomics_that_ends_is_no_deadlock(tmp_path, trips, is_used):
    k = Kernel(zeros(), threads=1)
    count = k.op(f"llvm.alloca {k.value(1)} x i32 : (i32) -> !llvm.ptr", "!llvm.ptr")
    k.store(count, 0)

    def step():
        done = k.load(count) + 1
        old = k.atomic("max", k.args[0][done % 4 * 4], 0)
        k.store(count, done + old if is_used else done)
        return done.equals(trips)

    k.spin_until(step)
    k.store(k.args[0][k.block * 4 + 16], k.load(count))
    assert k.run(tmp_path, grid=20)[0][4:24].tolist() == [trips] * 20
