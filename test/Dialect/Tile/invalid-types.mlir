// RUN: tile-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{a number must be i1, i4, i8, i16, i32, i64, f16, bf16, tf32, f32, f64, f8E4M3FN, f8E5M2, f8E8M0FNU or f4E2M1FN, but is 'i3'}}
!bad = !tile.ptr<i3>

// -----

// expected-error @below {{but is '!tile.ptr<f32>'}}
!bad = !tile.ptr<!tile.ptr<f32>>

// -----

// expected-error @below {{but is 'index'}}
!bad = !tile.tensor_view<4xindex, strides=[1]>

// -----

// expected-error @below {{a view of rank 2 needs as many strides, but has 1}}
!bad = !tile.tensor_view<4x4xf32, strides=[1]>

// -----

// expected-error @below {{sizes and strides must be at least 0, but one is -1}}
!bad = !tile.tensor_view<4xf32, strides=[-1]>

// -----

// expected-error @below {{the tile must have the rank of the tensor view, 2, but has rank 1}}
!bad = !tile.partition_view<4, <?x?xf32, strides=[?, 1]>>

// -----

// expected-error @below {{each side of a tile must be a power of two, but one is 3}}
!bad = !tile.partition_view<4x3, <?x?xf32, strides=[?, 1]>>

// -----

// expected-error @below {{each side of a tile must be a power of two, but one is 0}}
!bad = !tile.partition_view<4x0, <?x?xf32, strides=[?, 1]>>

// -----

// expected-error @below {{a tile may have at most 2^24 elements, but [8192, 4096] has 2^25}}
!bad = !tile.partition_view<8192x4096, <?x?xf32, strides=[?, 1]>>

// -----

// expected-error @below {{padding of 'i32' must be zero, but is nan}}
!bad = !tile.partition_view<4, <?xi32, strides=[1]>, padding=nan>

// -----

// expected-error @below {{dim_map must name each of 2 axes once, but is [1, 1]}}
!bad = !tile.partition_view<4x4, <?x?xf32, strides=[?, 1]>, dim_map=[1, 1]>

// -----

// expected-error @below {{dim_map must name each of 2 axes once, but is [0, -1]}}
!bad = !tile.partition_view<4x4, <?x?xf32, strides=[?, 1]>, dim_map=[0, -1]>

// -----

// expected-error @below {{expected one of dim_map, padding}}
!bad = !tile.partition_view<4x4, <?x?xf32, strides=[?, 1]>, steps=[1, 1]>

// -----

// expected-error @below {{steps must be 2 positive constants, but are []}}
!bad = !tile.strided_view<4x4, <?x?xf32, strides=[?, 1]>>

// -----

// expected-error @below {{steps must be 2 positive constants, but are [1, 0]}}
!bad = !tile.strided_view<4x4, <?x?xf32, strides=[?, 1]>, steps=[1, 0]>

// -----

// expected-error @below {{axis 2 does not exist in a tile of rank 2}}
!bad = !tile.gather_scatter_view<4x4, <?x?xf32, strides=[?, 1]>, sparse_dim=2>

// -----

// expected-error @below {{the divisor must be a power of two up to 2^62, but is 12}}
#bad = #tile.div_by<12>

// -----

// expected-error @below {{the divisor must be a power of two up to 2^62, but is -9223372036854775808}}
#bad = #tile.div_by<9223372036854775808>

// -----

// expected-error @below {{'every' must be positive, but is 0}}
#bad = #tile.div_by<4, every 0 along 0>

// -----

// expected-error @below {{the lower limit must be at most the upper, 1, but is 2}}
#bad = #tile.bounded<lower = 2, upper = 1>

// -----

// expected-error @below {{each run must be positive, but one is 0}}
#bad = #tile.same_elements<4, 0>

// -----

func.func @odd_side() {
  // expected-error @below {{must be integer, or a tile of them with power-of-two sides}}
  %0 = tile.iota : tensor<3xi32>
  return
}

// -----

func.func @odd_width() {
  // expected-error @below {{but is 'i7'}}
  %0 = tile.iota : tensor<4xi7>
  return
}

// -----

func.func @count_overflows(%x: f32) {
  // expected-error @below {{has 2^64}}
  %0 = tile.broadcast %x : f32 -> tensor<4294967296x4294967296xf32>
  return
}
