"""Adds Blackwell's instructions to the kernels of nvvm_kernel.py."""

from nvvm_kernel import Kernel, join, join_types

TENSOR = "!llvm.ptr<6>"


class BlackwellKernel(Kernel):
    """Runs as one cluster of `blocks`. Addresses in tensor memory are i32 values."""

    def __init__(self, *arrays, blocks=1, arch="sm_100a", **resources):
        super().__init__(*arrays, arch=arch, **resources)
        self.blocks, self.group = blocks, min(blocks, 2)
        if blocks > 1:
            self.attributes.append(f"nvvm.cluster_dim = array<i32: {blocks}, 1, 1>")

    def launch(self, folder, flags, grid):
        return super().launch(folder, flags, grid * self.blocks)

    @property
    def cta_group(self):
        return f"#nvvm.cta_group<cta_{self.group}>"

    def tensor(self, address):
        return address if address.type == TENSOR else address.cast("inttoptr", TENSOR)

    def manage_tensor_memory(self, name, address=None, columns=None):
        text = f"{{group = {self.cta_group}}}"
        if address:
            address = self.tensor(address) if name == "dealloc" else address
            text = f"{address}, {self.value(columns)} {text} : {address.type}, i32"
        self.emit(f"nvvm.tcgen05.{name} {text}")

    def fence_tensor_memory(self, side):
        self.emit(f"nvvm.tcgen05.fence #nvvm.tcgen05_fence<{side}>")

    def wait_for_tensor_memory(self, kind):
        self.emit(f"nvvm.tcgen05.wait #nvvm.tcgen05_wait<{kind}>")

    def transfer(self, shape, count, split, packing):
        """What follows the operands of a load or a store, and its registers' type."""
        type = f"vector<{count}xi32>" if count > 1 else "i32"
        split = "" if split is None else f", {self.value(split, 'i64')}"
        shape = f"{{shape = #nvvm.tcgen05_ldst_shape<shape_{shape}>}}"
        return f"{split} {packing} {shape} : {type}", type

    def tensor_load(self, shape, address, count, split=None, packs=False):
        rest, type = self.transfer(shape, count, split, "pack" if packs else "")
        whole = self.op(f"nvvm.tcgen05.ld {self.tensor(address)}{rest}", type)
        if count == 1:
            return [whole]
        return [
            self.op(
                f"llvm.extractelement {whole}[{self.value(n)} : i32] : {type}", "i32"
            )
            for n in range(count)
        ]

    def tensor_store(self, shape, address, values, split=None, unpacks=False):
        rest, type = self.transfer(
            shape, len(values), split, "unpack" if unpacks else ""
        )
        whole = values[0]
        if len(values) > 1:
            whole = self.op(f"llvm.mlir.poison : {type}", type)
            for n, value in enumerate(values):
                whole = self.op(
                    f"llvm.insertelement {value}, {whole}[{self.value(n)} : i32] : {type}",
                    type,
                )
        self.emit(f"nvvm.tcgen05.st {self.tensor(address)}, {whole}{rest}")

    def tensor_copy(self, shape, address, descriptor, multicast=None):
        multicast = (multicast or "none").replace("::", "_")
        self.emit(
            f"nvvm.tcgen05.cp {self.tensor(address)}, {descriptor} {{group = {self.cta_group}, "
            f"shape = #nvvm.tcgen05_cp_shape<shape_{shape}>, "
            f"multicast = #nvvm.tcgen05_cp_multicast<{multicast}>}}"
        )

    def tensor_commit(self, barrier, mask=None):
        operands = [barrier] + ([self.value(mask, "i16")] if mask else [])
        self.emit(
            f"nvvm.tcgen05.commit {', multicast_mask = '.join(map(str, operands))} "
            f"{{group = {self.cta_group}}} : {join_types(operands)}"
        )

    def tensor_mma(self, kind, d, a, b, shape, keeps, scales=(), block16=False):
        a = a if a.type == "i64" else self.tensor(a)
        operands = [self.tensor(d), a, b, self.value(shape), self.value(keeps, "i1")]
        operands += [self.tensor(address) for address in scales]
        name, kind = "mma", f"#nvvm.tcgen05_mma_kind<{kind}>"
        if scales:
            name = "mma.block_scale"
            kind = kind.replace("tcgen05_mma", "block_scale")
            size = 16 if block16 else 32
            kind += f", blockScale = #nvvm.tcgen05_mma_block_scale<block{size}>"
        self.emit(
            f"nvvm.tcgen05.{name} {join(operands)} "
            f"{{kind = {kind}, ctaGroup = {self.cta_group}}} : ({join_types(operands)})"
        )

    def scaled_mma(self, form, a, b, c, scales):
        """`form` is like "64 mxf4 2 e2m1 e2m1 ue8m0". `scales` has a word, a byte selector
        and a thread selector for each of a and b."""
        k, kind, count, a_type, b_type, scale_type = form.split()
        text = (
            f"nvvm.mma.block_scale A[{join(a)}] B[{join(b)}] C[{join(c)}] "
            f"scaleA[{join(scales[:3])}] scaleB[{join(scales[3:])}] "
            f"{{shape = #nvvm.shape<m = 16, n = 8, k = {k}>, "
            f"multiplicandAPtxType = #nvvm.mma_type<{a_type}>, "
            f"multiplicandBPtxType = #nvvm.mma_type<{b_type}>, "
            f"scaleVecSize = #nvvm.scale_vec_size<x{count}>, "
            f"blockScaleFormat = #nvvm.block_scale_format<{scale_type}>, "
            f"kind = #nvvm.block_scale_kind<{kind}>}} : (i32, i32, f32)"
        )
        return self.fields(text, "f32", 4)
