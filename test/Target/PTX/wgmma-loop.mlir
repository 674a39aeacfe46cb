// A loop that keeps one wgmma group in flight across its back edge, fed by TMA.
// ptxas must not serialise it, with or without line info.

// RUN: tile-translate --tile-to-ptx %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: FileCheck %s --check-prefix=COPY < %t.ptx
// RUN: tile-translate --tile-to-cubin --remarks %s -o %t 2>&1 | FileCheck %s --check-prefix=PTXAS --implicit-check-not=missed
// RUN: tile-translate --tile-to-cubin --remarks --lineinfo %s -o %t 2>&1 | FileCheck %s --check-prefix=PTXAS --implicit-check-not=missed

// CHECK: .version 9.0
// CHECK-NEXT: .target sm_90a{{$}}
// CHECK: .entry product(
// CHECK: .reqntid 128, 1, 1
// CHECK-NOT: .local
// A vote keeps ptxas from ever finding the loop dead.
// CHECK: vote.sync.all.pred
// CHECK: bra
// CHECK-NOT: vote
// CHECK: mbarrier.try_wait.parity.shared.b64 done, [%r{{[0-9]+}}]
// CHECK: wgmma.fence.sync.aligned;
// CHECK: wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 [[ACC:{[^}]*}]], %rd{{[0-9]+}}, %rd{{[0-9]+}}, %p{{[0-9]+}}, 1, 1, 0, 1;
// CHECK: wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 [[ACC]]
// CHECK: wgmma.commit_group.sync.aligned;
// CHECK: wgmma.wait_group.sync.aligned 1;
// CHECK: wgmma.wait_group.sync.aligned 0;
// CHECK: st.global.v4.b32 [%rd{{[0-9]+}}], [[ACC]];

// Only one instruction names the symbol, so that ptxas sees the address to be uniform.
// RUN: grep -c 'mov.* shared\|\[shared' %t.ptx | FileCheck %s --check-prefix=ONCE --match-full-lines
// ONCE: 1

// Shared addresses have 32 bits.
// COPY: cp.async.bulk.tensor.2d.shared::cta.global{{.*}} [%r{{[0-9]+}}], [%rd{{[0-9]+}}, {

// PTXAS: remark: product: {{[0-9]+}} registers a thread, {{[0-9]+}} bytes of static shared memory [ptxas, passed]

module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "native"} {
  llvm.mlir.global internal @shared() {addr_space = 3 : i32, alignment = 1024} : !llvm.array<33792 x i8>

  llvm.func @product(%out: !llvm.ptr<1>, %steps: i32,
                     %map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64, nvvm.grid_constant})
      attributes {nvvm.kernel, nvvm.reqntid = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c4 = arith.constant 4 : i32
    %stage_bytes = arith.constant 16384 : i32
    %swizzled = arith.constant 0x4000004000000000 : i64
    %next_k = arith.constant 2 : i64
    %true = arith.constant true
    %zero = arith.constant 0.0 : f32
    %shared = llvm.mlir.addressof @shared : !llvm.ptr<3>
    %barrier = llvm.getelementptr %shared[32768] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
    %thread = nvvm.read.ptx.sreg.tid.x : i32
    %leads = arith.cmpi eq, %thread, %c0 : i32
    scf.if %leads {
      nvvm.mbarrier.init %barrier, %c1 : !llvm.ptr<3>, i32
      nvvm.fence.mbarrier.init
    }
    nvvm.barrier

    %sum:4 = scf.for %k = %c0 to %steps step %c1
        iter_args(%a0 = %zero, %a1 = %zero, %a2 = %zero, %a3 = %zero) -> (f32, f32, f32, f32) : i32 {
      %parity = arith.andi %k, %c1 : i32
      %offset = arith.muli %parity, %stage_bytes : i32
      %stage = llvm.getelementptr %shared[%offset] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
      scf.if %leads {
        nvvm.mbarrier.arrive.expect_tx %barrier, %stage_bytes : !llvm.ptr<3>, i32
        nvvm.cp.async.bulk.tensor.shared.cluster.global %stage, %map, %barrier, box[%k, %c0]
            {isCTAOnly = true} : !llvm.ptr<3>, !llvm.ptr
      }
      tile_nvvm.mbarrier_wait %barrier, %parity
      %address = llvm.ptrtoint %stage : !llvm.ptr<3> to i32
      %encoded = arith.shrui %address, %c4 : i32
      %wide = arith.extui %encoded : i32 to i64
      %first = arith.ori %wide, %swizzled : i64
      %second = arith.addi %first, %next_k : i64
      %f:4 = tile_nvvm.wgmma_fence (%a0, %a1, %a2, %a3 : f32, f32, f32, f32)
      %p:4 = tile_nvvm.wgmma 8 bf16 bf16 f32 (%first : i64), %first, %true,
          (%f#0, %f#1, %f#2, %f#3) {b_mn_major} : f32, f32, f32, f32
      %q:4 = tile_nvvm.wgmma 8 bf16 bf16 f32 (%second : i64), %second, %true,
          (%p#0, %p#1, %p#2, %p#3) {b_mn_major} : f32, f32, f32, f32
      nvvm.wgmma.commit.group.sync.aligned
      %w:4 = tile_nvvm.wgmma_wait 1 (%q#0, %q#1, %q#2, %q#3 : f32, f32, f32, f32)
      nvvm.barrier
      scf.yield %w#0, %w#1, %w#2, %w#3 : f32, f32, f32, f32
    }
    %done:4 = tile_nvvm.wgmma_wait 0 (%sum#0, %sum#1, %sum#2, %sum#3 : f32, f32, f32, f32)

    %v = llvm.mlir.poison : vector<4xf32>
    %c2 = arith.constant 2 : i32
    %c3 = arith.constant 3 : i32
    %v0 = llvm.insertelement %done#0, %v[%c0 : i32] : vector<4xf32>
    %v1 = llvm.insertelement %done#1, %v0[%c1 : i32] : vector<4xf32>
    %v2 = llvm.insertelement %done#2, %v1[%c2 : i32] : vector<4xf32>
    %v3 = llvm.insertelement %done#3, %v2[%c3 : i32] : vector<4xf32>
    %mine = llvm.getelementptr %out[%thread] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, vector<4xf32>
    llvm.store %v3, %mine {alignment = 16} : vector<4xf32>, !llvm.ptr<1>
    llvm.return
  }
}
