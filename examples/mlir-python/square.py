"""Builds a kernel with MLIR's own Python bindings, and prints it. See docs/upstream.md.

usage: python square.py PACKAGE, such as `iree.compiler`, whose `dialects` has Tile's files
"""

import importlib
import sys

ir, arith, tile = (
    importlib.import_module(f"{sys.argv[1]}.{name}")
    for name in ("ir", "dialects.arith", "dialects.tile")
)

with ir.Context() as context, ir.Location.unknown():
    # For a package whose MLIR was built without Tile. It cannot infer types either, so each
    # op below is given its `results`.
    context.allow_unregistered_dialects = True

    f32, i32, token = ir.F32Type.get(), ir.IntegerType.get_signless(32), tile.token()
    vector = tile.tensor_view([None], f32, strides=[1])
    runs = tile.partition_view([256], vector, padding=tile.Padding.Zero)
    run = ir.RankedTensorType.get([256], f32)
    weak = tile.MemoryOrder.Weak

    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        kernel = tile.EntryOp("square", [tile.ptr(f32), i32])
    with ir.InsertionPoint(kernel.entry_block):
        base, size = kernel.arguments
        base = tile.assume(tile.div_by(16), base, results=[base.type])
        array = tile.make_tensor_view(vector, base, [size], [])
        view = tile.make_partition_view(runs, array)
        block, _, _ = tile.get_tile_block_id(results=[i32] * 3)
        x, loaded = tile.load_view_tko(run, token, view, [block], weak)
        square = arith.mulf(x, x)
        tile.store_view_tko(square, view, [block], weak, token=loaded, results=[token])
        tile.return_()
    print(module)
