"""What only bindings that hold the dialect can do: infer, verify and run passes."""

import pytest
from iree.compiler import ir, passmanager
from iree.compiler.dialects import tile

with ir.Context(), ir.Location.file("front.py", 3, 1):
    f32 = ir.F32Type.get()
    array = tile.tensor_view([None, 8], f32, [None, 1])
    text = "<?x8xf32, strides=[?, 1]>"
    for made, expected in [
        (
            tile.strided_view(
                [4, 2], array, [1, 2], dim_map=[1, 0], padding=tile.Padding.NaN
            ),
            f"!tile.strided_view<4x2, {text}, steps=[1, 2], dim_map=[1, 0], padding=nan>",
        ),
        (
            tile.gather_scatter_view([4, 2], array, 0, padding=tile.Padding.Zero),
            f"!tile.gather_scatter_view<4x2, {text}, sparse_dim=0, padding=zero>",
        ),
        (
            tile.partition_view([], tile.tensor_view([], f32, [])),
            "!tile.partition_view<<f32, strides=[]>>",
        ),
        (tile.div_by(4, runs=(8, 0)), "#tile.div_by<4, every 8 along 0>"),
        (tile.bounded(lower=0), "#tile.bounded<lower = 0>"),
        (tile.same_elements([2, 8]), "#tile.same_elements<2, 8>"),
    ]:
        assert str(made) == expected, made
    with pytest.raises(ir.MLIRError, match="power of two"):
        tile.partition_view([3, 2], array)

    module = ir.Module.parse("gpu.module @kernels {}")
    with ir.InsertionPoint(module.body.operations[0].regions[0].blocks[0]):
        kernel = tile.EntryOp("copy", [tile.ptr(f32)] * 2)
    with ir.InsertionPoint(kernel.entry_block):
        value, token = tile.load_ptr_tko(kernel.arguments[0], tile.MemoryOrder.Weak)
        assert (value.type, token.type) == (f32, tile.token())
        tile.store_ptr_tko(kernel.arguments[1], value, tile.MemoryOrder.Weak)
        with pytest.raises(ir.MLIRError, match='"front.py":3:1.*terminator'):
            module.operation.verify()
        tile.return_()
    assert isinstance(kernel.entry_block.operations[0], tile.LoadPtrOp)

    passes = "builtin.module(tile-module-to-binary{arch=sm_80,sm_90a})"
    passmanager.PassManager.parse(passes).run(module.operation)
    (binary,) = module.body.operations
    assert binary.name == "gpu.binary" and str(binary).count('bin = "\\7FELF') == 2
