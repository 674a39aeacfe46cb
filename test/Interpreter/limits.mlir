// What the interpreter cannot run is refused by name.
// DEFINE: %{run} = not tile-run %s --device=interp --grid=1

// Even where it would not be reached, and before anything has run.
// RUN: %{run} --entry=ptx -- false 2>&1 | FileCheck %s --check-prefix=PTX --implicit-check-not=started
tile.entry @ptx(%c: i1) {
  %t = tile.print_tko "started"
  scf.if %c {
    // PTX: limits.mlir:[[@LINE+1]]:10: error: the interpreter cannot run 'tile.inline_ptx'
    %x = tile.inline_ptx "mov.u32 $0, 1;"() : () -> i32
  }
  tile.return
}

// RUN: %{run} --entry=external 2>&1 | FileCheck %s --check-prefix=EXTERNAL
// EXTERNAL: cannot call @elsewhere, which has no body
func.func private @elsewhere()
tile.entry @external() {
  func.call @elsewhere() : () -> ()
  tile.return
}

// RUN: %{run} --entry=recursion 2>&1 | FileCheck %s --check-prefix=RECURSION
// RECURSION: nests calls deeper than the limit of 256
func.func @endless() {
  func.call @endless() : () -> ()
  return
}
tile.entry @recursion() {
  func.call @endless() : () -> ()
  tile.return
}

// RUN: %{run} --entry=huge_tile 2>&1 | FileCheck %s --check-prefix=HUGE-TILE
// HUGE-TILE: error: {{.*}}at most 2^24 elements
tile.entry @huge_tile() {
  %x = arith.constant dense<0> : tensor<1048576x1048576xi32>
  tile.return
}

// RUN: %{run} --entry=huge_alloca 2>&1 | FileCheck %s --check-prefix=HUGE-ALLOCA
// HUGE-ALLOCA: needs 1000000000 elements, and the interpreter's limit is 134217728
tile.entry @huge_alloca() {
  %p = tile.alloca 1000000000 alignment = 4 : !tile.ptr<i8>
  tile.return
}

// RUN: %{run} --entry=wide_field -- 1 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: the limit for a width or precision is 4096
tile.entry @wide_field(%x: i32) {
  %t = tile.print_tko "%99999999999d"(%x : i32)
  tile.return
}
