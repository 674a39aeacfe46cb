// Every branch that decides whether a wgmma runs goes through a vote. One that leads to a trap does not.
// RUN: tile-translate --tile-to-ptx %s | FileCheck %s

module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "native"} {
  llvm.func internal @multiply(%out: !llvm.ptr<1>, %buffer: i64) attributes {always_inline} {
    %true = arith.constant true
    %one = arith.constant 1.0 : f32
    %f:4 = tile_nvvm.wgmma_fence (%one, %one, %one, %one : f32, f32, f32, f32)
    %p:4 = tile_nvvm.wgmma 8 bf16 bf16 f32 (%buffer : i64), %buffer, %true,
        (%f#0, %f#1, %f#2, %f#3) : f32, f32, f32, f32
    nvvm.wgmma.commit.group.sync.aligned
    %w:4 = tile_nvvm.wgmma_wait 0 (%p#0, %p#1, %p#2, %p#3 : f32, f32, f32, f32)
    llvm.store %w#0, %out : f32, !llvm.ptr<1>
    llvm.return
  }

  // CHECK-LABEL: .entry by_switch(
  // CHECK: vote.sync.all
  // CHECK: vote.sync.all
  // CHECK: wgmma.mma_async
  llvm.func @by_switch(%out: !llvm.ptr<1>, %buffer: i64, %kind: i32) attributes {nvvm.kernel} {
    llvm.switch %kind : i32, ^end [100: ^run, 7000: ^run, 90000: ^run]
  ^run:
    llvm.call @multiply(%out, %buffer) : (!llvm.ptr<1>, i64) -> ()
    llvm.br ^end
  ^end:
    llvm.return
  }

  // CHECK-LABEL: .entry by_two_branches(
  // CHECK-COUNT-2: vote.sync.all
  // CHECK: wgmma.mma_async
  llvm.func @by_two_branches(%out: !llvm.ptr<1>, %buffer: i64, %kind: i32) attributes {nvvm.kernel} {
    %zero = arith.constant 0 : i32
    %first = arith.cmpi eq, %kind, %zero : i32
    llvm.cond_br %first, ^run, ^other
  ^other:
    %flag = llvm.load volatile %out : !llvm.ptr<1> -> i32
    %second = arith.cmpi eq, %flag, %zero : i32
    llvm.cond_br %second, ^run, ^end
  ^run:
    llvm.call @multiply(%out, %buffer) : (!llvm.ptr<1>, i64) -> ()
    llvm.br ^end
  ^end:
    llvm.return
  }

  // CHECK-LABEL: .entry after_a_trap(
  // CHECK-NOT: vote
  // CHECK: wgmma.mma_async
  llvm.func @after_a_trap(%out: !llvm.ptr<1>, %buffer: i64, %bad: i32) attributes {nvvm.kernel} {
    %thread = nvvm.read.ptx.sreg.tid.x : i32
    %fails = arith.cmpi eq, %thread, %bad : i32
    %active = arith.cmpi ult, %thread, %bad : i32
    scf.if %fails {
      llvm.intr.trap
    }
    scf.if %active {
      %flag = llvm.load volatile %out : !llvm.ptr<1> -> i32
      %wrong = arith.cmpi eq, %flag, %bad : i32
      scf.if %wrong {
        llvm.intr.trap
      }
    }
    llvm.call @multiply(%out, %buffer) : (!llvm.ptr<1>, i64) -> ()
    llvm.return
  }
}
