// RUN: tile-opt %s --tile-decompose -o %t.mlir
// RUN: FileCheck %s --check-prefix=CORE < %t.mlir
// RUN: tile-run %t.mlir --device=interp --grid=1 -- 2 | FileCheck %s
// RUN: tile-opt %s --canonicalize --tile-decompose | tile-run - --device=interp --grid=1 -- 2 | FileCheck %s
// RUN: tile-run %s --device=sim --grid=1 -- 2 | FileCheck %s

// CORE-NOT: func.func
// CORE: tile.entry @upstream(%{{.*}}: i64)
// CORE-NOT: {{tensor\.|index|ub\.|cf\.assert|func\.|execute_region|tensor<[a-z]}}
// CORE: arith.select %{{.*}} : tensor<4xi1>, tensor<4xi32>
// CORE-NOT: {{tensor\.|index|ub\.|cf\.assert|func\.|execute_region|tensor<[a-z]}}
func.func private @twice(%x: tensor<i32>) -> tensor<i32> {
  %two = arith.constant dense<2> : tensor<i32>
  %0 = arith.muli %x, %two : tensor<i32>
  return %0 : tensor<i32>
}

tile.entry @upstream(%two: index) {
  %zero = arith.constant 0 : index
  %n = arith.index_cast %two : index to i32
  %seven = arith.constant 7 : i32
  %is_small = arith.cmpi slt, %n, %seven : i32
  cf.assert %is_small, "small"

  // CHECK: scalars 4 -2
  %boxed = tensor.from_elements %n : tensor<i32>
  %doubled = func.call @twice(%boxed) : (tensor<i32>) -> tensor<i32>
  %four = tensor.extract %doubled[] : tensor<i32>
  %zero32 = arith.constant 0 : i32
  %negative = arith.subi %zero32, %n : i32
  %wide = arith.index_cast %negative : i32 to index
  %t0 = tile.print_tko "scalars %d %lld\n"(%four, %wide : i32, index)

  // CHECK: elements [2, 7, 4, 2] 4 [4, 7, 4, 2]
  %list = tensor.from_elements %n, %seven, %four, %n : tensor<4xi32>
  %third = tensor.extract %list[%two] : tensor<4xi32>
  %patched = tensor.insert %third into %list[%zero] : tensor<4xi32>
  %sevens = tensor.splat %seven : tensor<4xi32>
  %chosen = arith.select %is_small, %list, %sevens : tensor<4xi32>
  %t1 = tile.print_tko "elements %d %d %d\n"(%chosen, %third, %patched : tensor<4xi32>, i32, tensor<4xi32>) token = %t0

  // CHECK: slices [4, 2] {{\[\[}}[2, 7], [4, 2]], {{\[}}[4, 2], [4, 2]]]
  %square = tensor.expand_shape %list [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %row = tensor.extract_slice %square[1, 0] [1, 2] [1, 1] : tensor<2x2xi32> to tensor<2xi32>
  %eight = tensor.concat dim(0) %list, %row, %row : (tensor<4xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<8xi32>
  %sides = arith.constant dense<2> : tensor<3xindex>
  %cube = tensor.reshape %eight(%sides) : (tensor<8xi32>, tensor<3xindex>) -> tensor<2x2x2xi32>
  %t2 = tile.print_tko "slices %d %d\n"(%row, %cube : tensor<2xi32>, tensor<2x2x2xi32>) token = %t1

  // CHECK: filled [4, 2, 4, 2]
  %empty = tensor.empty() : tensor<2x2xi32>
  %top = tensor.insert_slice %row into %empty[0, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<2x2xi32>
  %full = tensor.insert_slice %row into %top[1, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<2x2xi32>
  %flat = tensor.collapse_shape %full [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %t3 = tile.print_tko "filled %d\n"(%flat : tensor<4xi32>) token = %t2

  // CHECK: case 0: 7
  // CHECK: case 1: 2
  // CHECK: case 2: 4
  %one = arith.constant 1 : index
  %three = arith.addi %two, %one : index
  %nothing = ub.poison : i32
  %last:2 = scf.for %i = %zero to %three step %one iter_args(%t = %t3, %before = %nothing) -> (!tile.token, i32) {
    %picked = scf.index_switch %i -> i32
    case 0 {
      scf.yield %seven : i32
    }
    case 2 {
      scf.yield %four : i32
    }
    default {
      %inner = scf.execute_region -> i32 {
        scf.yield %n : i32
      }
      scf.yield %inner : i32
    }
    %next = tile.print_tko "case %lld: %d\n"(%i, %picked : index, i32) token = %t
    scf.yield %next, %picked : !tile.token, i32
  }
  // CHECK: last 4
  tile.print_tko "last %d\n"(%last#1 : i32) token = %last#0
  tile.return
}
