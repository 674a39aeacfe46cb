// What attention.mlir lacks: pointers, cp.async, mma.sync, FMA, prefetching and effects.
!ptr = !tile.ptr<f16>
!pointers = tensor<16x16x!ptr>
!offsets = tensor<16x16xi32>
!half = tensor<16x16xf16>
!tile = tensor<16x16xf32>

func.func private @pointers(%base: !ptr, %step: i32) -> !pointers {
  %size = arith.constant 256 : i32
  %aligned = tile.assume div_by<16>, %base : !ptr
  %skipped = arith.muli %step, %size : i32
  %start = tile.offset %aligned, %skipped : !ptr, i32
  %all = tile.broadcast %start : !ptr -> !pointers
  %iota = tile.iota : tensor<256xi32>
  %offsets = tile.reshape %iota : tensor<256xi32> -> !offsets
  %pointers = tile.offset %all, %offsets : !pointers, !offsets
  return %pointers : !pointers
}

tile.entry @products(%in: !ptr, %out: !ptr, %steps: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ones = arith.constant dense<1.0> : !tile
  %sum = scf.for %i = %zero to %steps step %one iter_args(%acc = %ones) -> !tile : i32 {
    %at = func.call @pointers(%in, %i) : (!ptr, i32) -> !pointers
    %x, %read = tile.load_ptr_tko weak %at : !pointers
    %next = tile.mmaf %x, %x, %acc : !half, !half, !tile
    scf.yield %next : !tile
  }
  %square = tile.mmaf %sum, %sum, %ones : !tile, !tile, !tile
  %result = arith.truncf %square : !tile to !half
  %to = func.call @pointers(%out, %zero) : (!ptr, i32) -> !pointers
  tile.store_ptr_tko weak %to, %result : !pointers
  tile.return
}

tile.entry @effects(%in: !ptr, %steps: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %cell = tile.alloca 1 alignment = 4 : !tile.ptr<i32>
  %old, %updated = tile.atomic_rmw_tko acquire device xchg %cell, %one : !tile.ptr<i32>
  scf.for %i = %zero to %old step %one : i32 {
    %at = func.call @pointers(%in, %i) : (!ptr, i32) -> !pointers
    %x, %read = tile.load_ptr_tko weak %at : !pointers
    %sums = tile.scan %x dim = 0 identities = [0.0 : f16] : !half -> !half {
    ^bb0(%element: f16, %so_far: f16):
      %total = arith.addf %element, %so_far : f16
      tile.yield %total : f16
    }
    tile.print_tko "%f"(%sums : !half)
  }
  tile.return
}
