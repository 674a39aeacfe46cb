// RUN: tile-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{a kernel must have no results, but has 1}}
tile.entry @k() -> i32 { tile.return }

// -----

// expected-error @below {{parameter 1 must be a number or a pointer, but is 'tensor<4xf32>'}}
tile.entry @k(%n: i32, %x: tensor<4xf32>) { tile.return }

// -----

// expected-error @below {{but is 'i128'}}
tile.entry @k(%n: i128) { tile.return }

// -----

// expected-error @below {{a hint must be num_cta_in_cga, num_worker_warps_per_cta or occupancy, but is 'latency'}}
tile.entry @k() attributes {optimization_hints = {latency = 1}} { tile.return }

// -----

// expected-error @below {{hint 'occupancy' must be a signless integer of at most 64 bits, but is true}}
tile.entry @k() attributes {optimization_hints = {occupancy = true}} { tile.return }

// -----

func.func @unknown_predicate(%x: i32) {
  // expected-error @below {{expected div_by, bounded or same_elements}}
  %0 = tile.assume odd, %x : i32
  return
}

// -----

func.func @div_by_float(%x: f32) {
  // expected-error @below {{div_by holds of integers, pointers and tensor views, but the value is 'f32'}}
  %0 = tile.assume div_by<4>, %x : f32
  return
}

// -----

func.func @along(%x: tensor<4xi32>) {
  // expected-error @below {{axis 1 does not exist in a tile of rank 1}}
  %0 = tile.assume div_by<4, every 4 along 1>, %x : tensor<4xi32>
  return
}

// -----

func.func @runs(%x: tensor<4xi32>) {
  // expected-error @below {{the number of runs must be 1 (one for each axis), but is 2}}
  %0 = tile.assume same_elements<2, 2>, %x : tensor<4xi32>
  return
}

// -----

func.func @bounded_pointer(%x: !tile.ptr<f32>) {
  // expected-error @below {{bounded holds of integers, but the value is '!tile.ptr<f32>'}}
  %0 = tile.assume bounded<lower = 0>, %x : !tile.ptr<f32>
  return
}

// -----

func.func @print_count(%x: i32) {
  // expected-error @below {{the number of operands must be 2 (one for each specifier), but is 1}}
  %0 = tile.print_tko "%d%% of %5d" (%x : i32)
  return
}

// -----

func.func @print_string(%x: i32) {
  // expected-error @below {{the specifier for 'i32' must end in one of 'cdiuoxX', but is '%s'}}
  %0 = tile.print_tko "%s" (%x : i32)
  return
}

// -----

func.func @print_kind(%x: f32) {
  // expected-error @below {{the specifier for 'f32' must end in one of 'aAeEfFgG', but is '%lld'}}
  %0 = tile.print_tko "%lld" (%x : f32)
  return
}

// -----

func.func @print_cut_short(%x: f32) {
  // expected-error @below {{but is '%'}}
  %0 = tile.print_tko "100%" (%x : f32)
  return
}

// -----

// expected-error @below {{the value must be dense, of rank 1 and not empty, but has type 'tensor<2x2xi32>'}}
tile.global @g = dense<0> : tensor<2x2xi32>

// -----

// expected-error @below {{but is 'index'}}
tile.global @g = dense<0> : tensor<2xindex>

// -----

// expected-error @below {{alignment must be a power of two of at least 4, but is 2}}
tile.global @g = dense<0> : tensor<2xi32> {alignment = 2}

// -----

func.func @no_global() {
  // expected-error @below {{@missing is not a module variable}}
  %0 = tile.get_global @missing : !tile.ptr<f32>
  return
}

// -----

tile.global @g = dense<0> : tensor<4xi32>
tile.entry @k() {
  // expected-error @below {{the pointee must have element type 'i32', but has 'f32'}}
  %0 = tile.get_global @g : !tile.ptr<f32>
  tile.return
}

// -----

// expected-error @below {{tile.noalias of parameter 0 must be true, false or have no value, but is 0 : i64}}
tile.entry @k(%p: !tile.ptr<i32> {tile.noalias = 0}) {
  tile.return
}

// -----

tile.entry @k(%n: i32) {
  // expected-error @below {{the divisor must be a power of two up to 2^62, but is -7}}
  %0 = tile.assume div_by<-7>, %n : i32
  tile.return
}
