// RUN: tile-opt %s --convert-tile-nvvm-to-llvm | FileCheck %s
// RUN: tile-translate --tile-to-cubin %s -o %t

module attributes {tile_gpu.arch = "sm_90a"} {
  // CHECK-LABEL: @and_xor
  llvm.func @and_xor(%x: i32, %mask: i32, %flip: i32) -> i32 {
    // CHECK: llvm.inline_asm "lop3.b32 $0, $1, $2, $3, 0x6a;", "=r,r,r,r"
    %r = tile_nvvm.and_xor %x, %mask, %flip
    llvm.return %r : i32
  }

  // CHECK-LABEL: @wgmma_forms
  llvm.func @wgmma_forms(%d: i64, %r: i32, %x: f32) attributes {nvvm.kernel} {
    %on = llvm.mlir.constant(true) : i1
    // CHECK: has_side_effects "wgmma.fence.sync.aligned;", "=f,0,~{memory}"
    %f = tile_nvvm.wgmma_fence (%x : f32)
    // CHECK: "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {$0, $1}, $4, $5, $6, 1, 1, 1, 0;", "=r,=r,0,1,l,l,b,~{memory}"
    %a:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) {a_mn_major} : i32, i32
    // CHECK: m64n8k16.f16.f16.f16 {$0, $1}, {$4, $5, $6, $7}, $8, $9, 1, 1, 1;", "=r,=r,0,1,r,r,r,r,l,b,~{memory}"
    %b:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%r, %r, %r, %r : i32, i32, i32, i32), %d, %on, (%a#0, %a#1) {b_mn_major} : i32, i32
    // CHECK: m64n8k32.f16.e4m3.e5m2 {$0, $1}, $4, $5, $6, 1, 1;"
    %c:2 = tile_nvvm.wgmma 8 e4m3 e5m2 f16 (%d : i64), %d, %on, (%b#0, %b#1) : i32, i32
    // CHECK: m64n8k8.f32.tf32.tf32 {$0, $1, $2, $3}, $8, $9, $10, 1, 1;"
    %t:4 = tile_nvvm.wgmma 8 tf32 tf32 f32 (%d : i64), %d, %on, (%f, %x, %x, %x) : f32, f32, f32, f32
    // CHECK: m64n8k32.s32.s8.u8 {$0, $1, $2, $3}, $8, $9, $10;"
    %i:4 = tile_nvvm.wgmma 8 s8 u8 s32 (%d : i64), %d, %on, (%r, %r, %r, %r) : i32, i32, i32, i32
    nvvm.wgmma.commit.group.sync.aligned
    // CHECK: "wgmma.wait_group.sync.aligned 0;", "=r,=f,0,1,~{memory}"
    %w:2 = tile_nvvm.wgmma_wait 0 (%c#0, %t#0 : i32, f32)
    llvm.return
  }

  llvm.mlir.global internal @shared() {addr_space = 3 : i32, alignment = 128} : !llvm.array<128 x i8>

  // CHECK-LABEL: @barriers_and_maps
  llvm.func @barriers_and_maps(%pool: !llvm.ptr<1>, %wide: i64, %r: i32) attributes {nvvm.kernel} {
    %shared = llvm.mlir.addressof @shared : !llvm.ptr<3>
    %one = llvm.mlir.constant(1 : i32) : i32
    %on = llvm.icmp "eq" %r, %one : i32
    // NVVM's own inline PTX gets a clobber too.
    // CHECK: mbarrier.init{{.*}}~{memory}"
    nvvm.mbarrier.init %shared, %one, predicate = %on : !llvm.ptr<3>, i32, i1
    // Two waits in one kernel do not clash over their label.
    // CHECK-COUNT-2: mbarrier.try_wait.parity.shared.b64 {{.*}}"r,r,~{memory}"
    tile_nvvm.mbarrier_wait %shared, %r
    tile_nvvm.mbarrier_wait %shared, %one
    // CHECK: "llvm.nvvm.tensormap.replace.global.address"({{.*}}) : (!llvm.ptr<3>, i64)
    tile_nvvm.tensormap_replace %shared, global_address, %wide : i64
    // CHECK: "llvm.nvvm.tensormap.replace.global.stride"({{.*}}) : (!llvm.ptr<3>, i32, i64)
    tile_nvvm.tensormap_replace %shared, global_stride[3], %wide : i64
    tile_nvvm.tensormap_replace %shared, rank, %one : i32
    tile_nvvm.tensormap_replace %shared, box_dim[0], %r : i32
    tile_nvvm.tensormap_replace %shared, global_dim[4], %r : i32
    tile_nvvm.tensormap_replace %shared, element_stride[1], %r : i32
    tile_nvvm.tensormap_replace %shared, elemtype, %one : i32
    tile_nvvm.tensormap_replace %shared, interleave_layout, %one : i32
    tile_nvvm.tensormap_replace %shared, swizzle_mode, %one : i32
    tile_nvvm.tensormap_replace %shared, fill_mode, %one : i32
    // CHECK: "tensormap.cp_fenceproxy.{{.*}} [$0], [$1], 128;", "l,r,~{memory}"
    tile_nvvm.tensormap_publish %pool, %shared
    llvm.return
  }
}
