"""Each rule of tcgen05 and of block scales, with a kernel that breaks it."""

import ml_dtypes
import numpy as np
import pytest
from blackwell_kernel import BlackwellKernel
from nvvm_kernel import SHARED

OPERAND, MBARRIER, ONES = 1024, 8, 0x3C003C00


def describe(m=128, n=16, extra=0):
    """An instruction descriptor for f16 operands and f32 sums."""
    return np.uint32(1 << 4 | n // 8 << 17 | m // 16 << 24).astype(np.int32) ^ extra


class Kernel(BlackwellKernel):
    """Has tensor memory at `base`, an mbarrier, and an operand of ones at `ones`.

    The steps that `omit` names are left out."""

    def __init__(self, omit="", blocks=1, columns=64, fill=ONES):
        result = np.zeros((blocks, 128), np.float32)
        super().__init__(result, threads=128, shared=OPERAND + 8192, blocks=blocks)
        self.omit, self.columns = omit.split(), columns
        self.in_warp_0("alloc", self.shared, columns)
        for offset in range(OPERAND, OPERAND + 4096, 512):
            self.store(self.shared[self.tid * 4 + offset], fill)
        self.step("proxy", self.fence_proxy)
        self.mbarrier = self.new_mbarrier(MBARRIER, 1)
        self.sync_cluster()
        self.base = self.load(self.shared)
        self.own = self.base + self.tid // 32 * (32 << 16)
        self.ones = self.descriptor(OPERAND, 128, 256, 0) + (1 << 46)

    def step(self, name, action, *arguments):
        if name not in self.omit:
            action(*arguments)

    def in_warp_0(self, *arguments):
        with self.when(self.tid < 32):
            self.manage_tensor_memory(*arguments)

    def issuer(self, thread=0):
        return self.when((self.tid + self.block * 128).equals(thread))

    def sync_cluster(self):
        self.emit("nvvm.cluster.arrive", "nvvm.cluster.wait")

    def hand_over(self, name):
        self.step(f"{name}-before", self.fence_tensor_memory, "before")
        self.step(f"{name}-barrier", self.sync_cluster)
        self.step(f"{name}-after", self.fence_tensor_memory, "after")

    def fill(self, column=0, count=16, value=0x40000000):
        self.tensor_store("32x32b", self.own + column, [self.value(value)] * count)
        self.step("store-wait", self.wait_for_tensor_memory, "store")

    def multiply(self, column=0, keeps=0, a=None, shape=None, kind="f16", scales=()):
        shape = describe(128 * self.group) if shape is None else shape
        d = self.base + column
        self.tensor_mma(kind, d, a or self.ones, self.ones, shape, keeps, scales)

    def complete(self, thread=0, parity=0):
        with self.issuer(thread):
            self.tensor_commit(self.mbarrier, 3 if self.blocks > 1 else None)
        self.barrier()
        self.step("mma-wait", self.wait, self.mbarrier, parity)
        self.step("mma-after", self.fence_tensor_memory, "after")

    def read(self, saves=True):
        (value,) = self.tensor_load("32x32b", self.own, 1)
        self.step("load-wait", self.wait_for_tensor_memory, "load")
        if saves:
            self.store(self.args[0][(self.block * 128 + self.tid) * 4], value)

    def end(self):
        self.sync_cluster()
        self.step("dealloc", self.in_warp_0, "dealloc", self.base, self.columns)
        return self


def round_trip(omit="", blocks=1):
    """Stores 2, adds a product of 16, loads that, overwrites it, and loads again."""
    k = Kernel(omit, blocks)
    k.fill()
    k.hand_over("store")
    with k.issuer():
        k.multiply(keeps=1)
    k.complete()
    k.read()
    k.hand_over("load")
    with k.issuer():
        k.multiply()
    k.complete(parity=1)
    k.read(saves=False)
    return k.end()


@pytest.fixture
def faults(flags, tmp_path):
    def faults(kernel, message, op):
        found, line = kernel.fault(tmp_path, flags)
        assert message in found and op in line, (found, line)

    return faults


@pytest.fixture
def refused(tmp_path):
    """For a rule that no schedule bears on."""

    def refused(kernel, message, op):
        found, line = kernel.fault(tmp_path)
        assert message in found and op in line, (found, line)

    return refused


@pytest.mark.parametrize("blocks", [1, 2])
def test_a_kernel_with_every_wait_and_fence(flags, tmp_path, blocks):
    assert (round_trip(blocks=blocks).run(tmp_path, flags)[0] == 18).all()


@pytest.mark.parametrize(
    "omit, message, op",
    [
        ("proxy", "missing proxy fence", "tcgen05.mma"),
        ("store-wait", "missing wait", "tcgen05.mma"),
        ("store-before", "no tcgen05.fence::before_thread_sync", "tcgen05.mma"),
        ("store-after", "no tcgen05.fence::after_thread_sync", "tcgen05.mma"),
        ("mma-after", "no tcgen05.fence::after_thread_sync", "tcgen05.ld"),
        ("load-wait", "missing wait", "tcgen05.mma"),
        ("load-before", "no tcgen05.fence::before_thread_sync", "tcgen05.mma"),
        ("load-after", "no tcgen05.fence::after_thread_sync", "tcgen05.mma"),
        ("dealloc", "ends without freeing these 64 columns", "tcgen05.alloc"),
    ],
)
def test_each_step_is_needed(faults, omit, message, op):
    faults(round_trip(omit), message, op)


@pytest.mark.parametrize(
    "omit, blocks, message, op",
    [
        ("mma-wait", 1, "missing wait: the tcgen05.ld", "tcgen05.ld"),
        ("load-barrier", 1, "race: the tcgen05.mma", "tcgen05.mma"),
        ("store-barrier", 2, "tcgen05.mma of lane", "tcgen05.mma"),
    ],
)
def test_each_wait_for_another_thread_is_needed(refused, omit, blocks, message, op):
    refused(round_trip(omit, blocks), message, op)


def test_memory_is_freed_after_its_last_use(check):
    def build(broken):
        k = Kernel("store-wait" if broken else "")
        k.fill()
        return k.end()

    check(build, "missing wait: the tcgen05.dealloc", "tcgen05.dealloc")


def test_a_pair_frees_nothing_that_the_other_block_reads(check):
    def build(broken):
        k = Kernel(blocks=2)
        k.fill()
        k.read()
        k.barrier() if broken else k.sync_cluster()
        k.in_warp_0("dealloc", k.base, 64)
        return k

    check(build, "race: the tcgen05.dealloc", "tcgen05.dealloc")


def test_the_blocks_of_a_pair_free_together(check):
    def build(broken):
        k = Kernel(blocks=2)
        early = k.block.equals(0 if broken else 2)
        with k.when(early):
            k.in_warp_0("dealloc", k.base, 64)
        k.sync_cluster()
        with k.when(early ^ 1):
            k.in_warp_0("dealloc", k.base, 64)
        return k

    check(build, "deadlock", "tcgen05.dealloc|cluster.wait")


def test_a_block_outlasts_the_commits_that_signal_it(refused):
    k = Kernel(blocks=2)
    with k.issuer():
        k.tensor_commit(k.mbarrier, 2)
    refused(k.end(), "missing wait: block (1, 0, 0) ends", "tcgen05.commit")


def test_operands_in_shared_memory_are_in_use_until_the_commit_arrives(check):
    def build(broken):
        k = Kernel("mma-wait" if broken else "")
        with k.issuer():
            k.multiply()
        k.complete()
        with k.issuer():
            k.store(k.shared[OPERAND], 0)
        return k.end()

    check(build, "missing wait", "llvm.store")


def test_a_commit_covers_only_its_own_thread(check):
    def build(broken):
        k = Kernel()
        with k.issuer(32):
            k.multiply()
        k.complete(33 if broken else 32)
        k.read()
        return k.end()

    check(build, "missing wait", "tcgen05.ld")


@pytest.mark.parametrize("second", ["another shape", "as A", "another thread"])
def test_only_some_mmas_form_a_pipeline(check, second):
    def build(broken):
        k = Kernel("mma-before" if broken else "")
        thread = 32 if second == "another thread" else 0
        with k.issuer():
            k.multiply()
        if thread:
            k.hand_over("mma")
        with k.issuer(thread):
            if broken and second == "as A":
                k.multiply(16, a=k.base)
            else:
                n = 8 if broken and not thread else 16
                k.multiply(keeps=1, shape=describe(n=n))
        k.complete(thread)
        return k.end()

    check(build, "missing wait: the tcgen05.mma", "tcgen05.mma")


def test_a_relaxed_arrival_passes_on_what_was_fenced(check):
    def build(broken):
        k = Kernel("fence" if broken else "")
        stored = k.new_mbarrier(16, 128)
        k.fill()
        k.step("fence", k.fence_tensor_memory, "before")
        k.emit(f"nvvm.mbarrier.arrive {stored} {{relaxed = true}} : {SHARED}")
        k.wait(stored)
        k.fence_tensor_memory("after")
        with k.issuer():
            k.multiply(keeps=1)
        k.complete()
        return k.end()

    check(build, "race: the tcgen05.mma", "tcgen05.mma")


def issue(**form):
    def act(k):
        with k.issuer():
            k.multiply(**form)

    return act


def with_descriptor(flip):
    def act(k):
        k.ones = k.ones ^ flip
        issue()(k)

    return act


def relinquish_and_allocate(k):
    k.in_warp_0("relinquish_alloc_permit")
    k.in_warp_0("alloc", k.shared[4], 32)


def allocate_all(k):
    for _ in range(8):
        k.in_warp_0("alloc", k.shared[4], 64)


def use_after_free(k):
    k.end().barrier()
    k.fill()


def mix_groups(k):
    k.group = 2
    k.in_warp_0("relinquish_alloc_permit")


def allocate_in_one_lane(k):
    with k.issuer():
        k.manage_tensor_memory("alloc", k.shared[4], 32)


@pytest.mark.parametrize(
    "act, message, op",
    [
        (lambda k: k.in_warp_0("alloc", k.shared[4], 48), "not 48", "alloc"),
        (lambda k: k.in_warp_0("alloc", k.shared[4], 16), "not 16", "alloc"),
        (lambda k: k.in_warp_0("alloc", k.shared[4], 128), "than the 64", "alloc"),
        (lambda k: k.in_warp_0("dealloc", k.base, 32), "no allocation of", "dealloc"),
        (relinquish_and_allocate, "given up its permit", "alloc"),
        (allocate_all, "deadlock: the block waits for 64 columns", "alloc"),
        (allocate_in_one_lane, "needs a whole warp", "alloc"),
        (use_after_free, "not in one allocation", "tcgen05.st"),
        (mix_groups, "cannot mix cta_group::2", "relinquish"),
        (lambda k: k.fill(56), "columns 504 to 519 are not in", "tcgen05.st"),
        (lambda k: k.fill(-1, 1), "not in one allocation", "tcgen05.st"),
        (lambda k: k.fill(32 << 16), "reaches lanes", "tcgen05.st"),
        (lambda k: k.fill(k.tid % 2), "must give one address", "tcgen05.st"),
        (lambda k: k.tensor_load("16x64b", k.own + (8 << 16), 1), "misaligned", "ld"),
        (lambda k: k.read(), "uninitialised", "tcgen05.ld"),
        (issue(keeps=1), "uninitialised", "mma"),
        (issue(column=16 << 16), "cannot start at lane 16", "mma"),
        (issue(shape=describe(m=32)), "gives M = 32", "mma"),
        (issue(shape=describe(n=264)), "gives N = 264", "mma"),
        (issue(shape=describe(extra=1 << 6)), "must be 0", "mma"),
        (issue(shape=describe(extra=1 << 7)), "mixes f16 and bf16", "mma"),
        (issue(shape=describe(extra=2 << 7)), "operand type 2", "mma"),
        (issue(shape=describe(extra=2 << 4)), "accumulator type 3", "mma"),
        (issue(shape=describe(extra=1 << 2)), "does not model sparse", "mma"),
        (issue(shape=describe(n=8, extra=1 << 16), kind="f8f6f4"), "of 16", "mma"),
        (issue(shape=describe(extra=0x8900), kind="tf32"), "transposes tf32", "mma"),
        (with_descriptor(1 << 46), "must have 1 in bits 46 to 48", "mma"),
        (with_descriptor(3 << 61), "no swizzle mode 3", "mma"),
    ],
)
def test_rules_of_single_instructions(refused, act, message, op):
    k = Kernel()
    act(k)
    refused(k, message, op)


def test_the_blocks_of_a_pair_allocate_alike(refused):
    k = Kernel(blocks=2)
    k.in_warp_0("alloc", k.shared[4], k.block * 32 + 32)
    refused(k, "different sizes", "tcgen05.alloc")


@pytest.mark.parametrize(
    "kind, extra, stray, message",
    [
        ("mxf8f6f4", 1 << 23, 1, "each warp's lanes must hold a copy"),
        ("mxf8f6f4", 0, 0, "ue4m3 scales, which need blocks of 16"),
        ("mxf4", 1 << 23 | 0x480 | 1 << 29, 0, "2 to a row cannot start at byte 1"),
        ("mxf4", 1 << 23 | 0x480 | 1 << 15, 0, "transposes packed 4-bit"),
    ],
)
def test_rules_of_scales_in_tensor_memory(refused, kind, extra, stray, message):
    k = Kernel()
    k.fill(32, 4, k.tid // 96 * stray + 127)
    k.hand_over("store")
    shape = describe(extra=extra | 1 << 4)
    issue(kind=kind, shape=shape, scales=[k.base + 32] * 2)(k)
    refused(k, message, "tcgen05.mma")


@pytest.mark.parametrize(
    "kind, fill, extra, start, expected",
    [
        ("f16", ONES, 1 << 13, np.float32(2), np.float32(-14)),
        ("f16", ONES, 3 << 13, np.float32(2), np.float32(18)),
        ("i8", -1, 3 << 4 | 1 << 7, np.int32(5), np.int32(5 - 32 * 255)),
        ("i8", 0x01010101, 3 << 4, np.int32(2**31 - 1), np.int32(31 - 2**31)),
        ("i8", 0x01010101, 3 << 4 | 8, np.int32(2**31 - 2), np.int32(2**31 - 1)),
    ],
)
def test_signs_and_saturation(tmp_path, kind, fill, extra, start, expected):
    k = Kernel(fill=fill)
    k.fill(value=start.view(np.int32))
    k.hand_over("store")
    issue(keeps=1, kind=kind, shape=describe(extra=extra))(k)
    k.complete()
    k.read()
    assert (k.end().run(tmp_path)[0].view(expected.dtype) == expected).all()


@pytest.mark.parametrize("group", [1, 2])
@pytest.mark.parametrize("multicasts", [False, True])
def test_tma_loads_of_a_pair_signal_one_mbarrier(flags, tmp_path, group, multicasts):
    """Each block loads a row, to itself or to both, and block 0 counts all the bytes."""
    rows, maps = np.arange(128, dtype=np.uint16), np.zeros((2, 128), np.uint8)
    k = BlackwellKernel(rows, maps, np.zeros(2, np.int32), blocks=2)
    map = k.build_map(k.args[1][k.block * 128], 128, k.args[0], [128], [], [64])
    barrier = k.new_mbarrier(0, 1)
    k.emit("nvvm.cluster.arrive", "nvvm.cluster.wait")
    far = "!llvm.ptr<7>"
    first = k.op(f"nvvm.mapa {barrier}, {k.value(0)} : {SHARED} -> {far}", far)
    first, to = first.cast("addrspacecast", SHARED), k.shared[k.block * 128 + 256]
    mask = f"multicast_mask = {k.value(3, 'i16')}" if multicasts else ""
    k.group = group
    with k.when(k.tid.equals(0)):
        k.emit(
            f"nvvm.cp.async.bulk.tensor.shared.cluster.global {to.cast('addrspacecast', far)}, "
            f"{map}, {first}, box[{k.block * 64}] {mask} {{group = {k.cta_group}}} : {far}, !llvm.ptr"
        )
    with k.when((k.tid + k.block).equals(0)):
        k.arrive(barrier, 512 if multicasts else 256)
        k.wait(barrier)
    k.emit("nvvm.cluster.arrive", "nvvm.cluster.wait")
    with k.when(k.tid.equals(0)):
        row = k.block ^ int(multicasts)
        k.store(k.args[2][k.block * 4], k.load(k.shared[row * 128 + 256]))
    if group == 2:
        firsts = k.run(tmp_path, flags)[2] & 0xFFFF
        assert list(firsts) == ([64, 0] if multicasts else [0, 64])
    else:
        message = "deadlock" if multicasts else "out of bounds: a TMA load"
        assert k.fault(tmp_path, flags)[0].startswith(message)


def scaled_mma_sync(form, selectors, scales):
    """Every element of A and B is 1. `scales` has a word of each for each lane."""
    one = {"e4m3": 0x38383838, "e2m1": 0x08080808 if form[:2] == "32" else 0x22222222}
    k = BlackwellKernel(scales, np.zeros((32, 4), np.float32), arch="sm_120a")
    a, b = (k.value(one[type]) for type in form.split()[3:5])
    words = k.load_registers(k.args[0], 2)
    choice = [k.value(selector, "i16") for selector in selectors]
    operands = [words[0], *choice[:2], words[1], *choice[2:]]
    sums = k.scaled_mma(form, [a] * 4, [b] * 2, [k.value(0.0, "f32")] * 4, operands)
    k.store_registers(k.args[1], sums)
    return k


# Triton leaves every selector at 0.
@pytest.mark.parametrize(
    "form, selectors",
    [
        ("32 mxf8f6f4 1 e4m3 e2m1 ue8m0", (3, 1, 1, 2)),
        ("64 mxf4 2 e2m1 e2m1 ue8m0", (2, 0, 0, 3)),
        ("64 mxf4nvf4 4 e2m1 e2m1 ue4m3", (0, 1, 0, 1)),
    ],
)
def test_selectors_of_mma_sync(tmp_path, form, selectors):
    k, _, count, *_, type = form.split()
    type = ml_dtypes.float8_e8m0fnu if type == "ue8m0" else ml_dtypes.float8_e4m3fn
    # By quad, lane of the quad, operand and byte.
    scales = 2.0 ** np.random.default_rng(0).integers(-3, 4, (8, 4, 2, 4))
    a_byte, pair, b_byte, lane = selectors
    of_a = scales[:, 2 * pair : 2 * pair + 2, 0, a_byte:][..., : int(count)]
    of_b = scales[:, lane, 1, b_byte:][..., : int(count)]
    expected = np.einsum("ghk,tck->gthc", of_a, of_b.reshape(4, 2, -1))
    sums = scaled_mma_sync(form, selectors, scales.astype(type)).run(tmp_path)[1]
    np.testing.assert_array_equal(sums.ravel(), expected.ravel() * int(k) / int(count))


@pytest.mark.parametrize(
    "selectors, scale, message",
    [
        ((0, 2, 0, 0), 0x38, "thread selector is 2"),
        ((0, 0, 2, 0), 0x38, "4 to a row cannot start at byte 2"),
        ((0, 0, 0, 0), 0xB8, "a ue4m3 has no sign"),
    ],
)
def test_rules_of_scales_in_registers(refused, selectors, scale, message):
    scales = np.full((32, 8), scale, np.uint8)
    kernel = scaled_mma_sync("64 mxf4nvf4 4 e2m1 e2m1 ue4m3", selectors, scales)
    refused(kernel, message, "mma.block_scale")
