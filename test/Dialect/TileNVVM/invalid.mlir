// RUN: tile-opt %s --split-input-file --verify-diagnostics

llvm.func @f(%d: i64, %r: i32, %on: i1) {
  // expected-error @below {{cannot multiply bf16 by bf16 into f16}}
  %p:2 = tile_nvvm.wgmma 8 bf16 bf16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  llvm.return
}

// -----

llvm.func @f(%d: i64, %r: i32, %on: i1) {
  // expected-error @below {{n is 12, not a multiple of 8 from 8 to 256}}
  %p:2 = tile_nvvm.wgmma 12 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  llvm.return
}

// -----

llvm.func @f(%d: i64, %r: i32, %on: i1) {
  // expected-error @below {{n is 40, but above 32 integers need a multiple of 16}}
  %p:2 = tile_nvvm.wgmma 40 s8 u8 s32 (%d : i64), %d, %on, (%r, %r) : i32, i32
  llvm.return
}

// -----

llvm.func @f(%d: i64, %r: i32, %on: i1) {
  // expected-error @below {{a must be one i64 descriptor or four i32 registers}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%r : i32), %d, %on, (%r, %r) : i32, i32
  llvm.return
}

// -----

llvm.func @f(%d: i64, %r: i32, %on: i1) {
  // expected-error @below {{the accumulator must be 4 f32 registers}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f32 (%d : i64), %d, %on, (%r, %r) : i32, i32
  llvm.return
}

// -----

llvm.func @f(%d: i64, %r: i32, %on: i1) {
  // expected-error @below {{operands of type e4m3 must be K-major}}
  %p:2 = tile_nvvm.wgmma 8 e4m3 e5m2 f16 (%d : i64), %d, %on, (%r, %r) {b_mn_major} : i32, i32
  llvm.return
}

// -----

llvm.func @f(%d: i64, %r: i32, %on: i1) {
  // expected-error @below {{a in registers has no major order}}
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%r, %r, %r, %r : i32, i32, i32, i32), %d, %on, (%r, %r) {a_mn_major} : i32, i32
  llvm.return
}

// -----

llvm.func @f(%map: !llvm.ptr<3>, %r: i32) {
  // expected-error @below {{field box_dim needs an ordinal from 0 to 4}}
  tile_nvvm.tensormap_replace %map, box_dim[5], %r : i32
  llvm.return
}

// -----

llvm.func @f(%map: !llvm.ptr<3>, %r: i32) {
  // expected-error @below {{field rank takes no ordinal}}
  tile_nvvm.tensormap_replace %map, rank[0], %r : i32
  llvm.return
}

// -----

llvm.func @f(%map: !llvm.ptr<3>, %r: i32) {
  // expected-error @below {{field global_address needs an i64 value}}
  tile_nvvm.tensormap_replace %map, global_address, %r : i32
  llvm.return
}

// -----

llvm.func @f(%map: !llvm.ptr<3>, %r: i32) {
  // expected-error @below {{field swizzle_mode needs a constant from 0 to 3}}
  tile_nvvm.tensormap_replace %map, swizzle_mode, %r : i32
  llvm.return
}
