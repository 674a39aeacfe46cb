// RUN: tile-opt %s --split-input-file --tile-check-wgmma --verify-diagnostics

llvm.func @older_group_is_usable(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  %q:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  %u:2 = tile_nvvm.wgmma_wait 1 (%p#0, %p#1 : i32, i32)
  llvm.store %u#0, %out : i32, !llvm.ptr<1>
  %v:2 = tile_nvvm.wgmma_wait 0 (%q#0, %q#1 : i32, i32)
  llvm.store %v#0, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

// EXAMPLE: --tile-check-wgmma
llvm.func @no_wait(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  // expected-note @below {{the wgmma is here}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  // expected-error @below {{'llvm.store' reads a wgmma accumulator in flight}}
  llvm.store %p#0, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @no_commit(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  // expected-note @below {{the wgmma is here}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  %u:2 = tile_nvvm.wgmma_wait 0 (%p#0, %p#1 : i32, i32)
  // expected-error @below {{'llvm.store' reads a wgmma accumulator in flight}}
  llvm.store %u#0, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @wait_leaves_the_group_pending(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  // expected-note @below {{the wgmma is here}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  %u:2 = tile_nvvm.wgmma_wait 1 (%p#0, %p#1 : i32, i32)
  // expected-error @below {{'llvm.store' reads a wgmma accumulator in flight}}
  llvm.store %u#0, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @wait_is_not_tied(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  // expected-note @below {{the wgmma is here}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  tile_nvvm.wgmma_wait 0
  // expected-error @below {{'llvm.store' reads a wgmma accumulator in flight}}
  llvm.store %p#0, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @two_wgmmas_take_one_accumulator(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  // expected-note @below {{the wgmma is here}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  %q:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%p#0, %p#1) : i32, i32
  // expected-error @below {{'tile_nvvm.wgmma' copies a wgmma accumulator in flight}}
  %s:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%p#0, %p#1) : i32, i32
  llvm.return
}

// -----

llvm.func @one_path_skips_the_wait(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  // expected-note @below {{the wgmma is here}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  llvm.cond_br %on, ^wait, ^join(%p#0 : i32)
^wait:
  %u:2 = tile_nvvm.wgmma_wait 0 (%p#0, %p#1 : i32, i32)
  llvm.br ^join(%u#0 : i32)
^join(%x: i32):
  // expected-error @below {{'llvm.store' reads a wgmma accumulator in flight}}
  llvm.store %x, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @in_flight_across_the_back_edge(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  llvm.br ^loop(%r, %r : i32, i32)
^loop(%x: i32, %y: i32):
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%x, %y) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  %u:2 = tile_nvvm.wgmma_wait 1 (%p#0, %p#1 : i32, i32)
  llvm.cond_br %on, ^loop(%u#0, %u#1 : i32, i32), ^exit
^exit:
  %v:2 = tile_nvvm.wgmma_wait 0 (%u#0, %u#1 : i32, i32)
  llvm.store %v#0, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @read_in_the_next_iteration(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  llvm.br ^loop(%r, %r : i32, i32)
^loop(%x: i32, %y: i32):
  // expected-error @below {{'llvm.store' reads a wgmma accumulator in flight}}
  llvm.store %x, %out : i32, !llvm.ptr<1>
  // expected-note @below {{the wgmma is here}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%x, %y) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  %u:2 = tile_nvvm.wgmma_wait 1 (%p#0, %p#1 : i32, i32)
  llvm.cond_br %on, ^loop(%u#0, %u#1 : i32, i32), ^exit
^exit:
  llvm.return
}

// -----

llvm.func @operand_rewritten_in_the_next_iteration(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  llvm.br ^loop(%r, %r : i32, i32)
^loop(%x: i32, %y: i32):
  // expected-error @below {{the loop computes a register operand of a wgmma anew}}
  %a = llvm.load %out : !llvm.ptr<1> -> i32
  // expected-note @below {{the wgmma is here}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%a, %r, %r, %r : i32, i32, i32, i32), %d, %on, (%x, %y) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  %u:2 = tile_nvvm.wgmma_wait 1 (%p#0, %p#1 : i32, i32)
  llvm.cond_br %on, ^loop(%u#0, %u#1 : i32, i32), ^exit
^exit:
  llvm.return
}

// -----

llvm.func @operand_rewritten_after_its_wait(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  llvm.br ^loop(%r, %r : i32, i32)
^loop(%x: i32, %y: i32):
  %a = llvm.load %out : !llvm.ptr<1> -> i32
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%a, %r, %r, %r : i32, i32, i32, i32), %d, %on, (%x, %y) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  %u:2 = tile_nvvm.wgmma_wait 0 (%p#0, %p#1 : i32, i32)
  llvm.cond_br %on, ^loop(%u#0, %u#1 : i32, i32), ^exit
^exit:
  llvm.return
}

// -----

llvm.func @operand_is_invariant(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  llvm.br ^loop(%r, %r : i32, i32)
^loop(%x: i32, %y: i32):
  %a = llvm.add %r, %r : i32
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%a, %r, %r, %r : i32, i32, i32, i32), %d, %on, (%x, %y) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  %u:2 = tile_nvvm.wgmma_wait 1 (%p#0, %p#1 : i32, i32)
  llvm.cond_br %on, ^loop(%u#0, %u#1 : i32, i32), ^exit
^exit:
  llvm.return
}
