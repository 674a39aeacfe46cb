// What the execution tests leave out, since only the interpreter need run it.
// RUN: tile-run %s --device=interp --grid=1 -- 5 | FileCheck %s

func.func @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %more = arith.cmpi sgt, %n, %one : i32
  %result = scf.if %more -> i32 {
    %less = arith.subi %n, %one : i32
    %rest = func.call @factorial(%less) : (i32) -> i32
    %product = arith.muli %n, %rest : i32
    scf.yield %product : i32
  } else {
    scf.yield %one : i32
  }
  return %result : i32
}

tile.entry @upstream(%n: i32) {
  %factorial = scf.execute_region -> i32 {
    %value = func.call @factorial(%n) : (i32) -> i32
    scf.yield %value : i32
  }
  // CHECK: 120
  %0 = tile.print_tko "%d\n"(%factorial : i32)

  %empty = tensor.empty() : tensor<2xf16>
  %first = arith.constant 0 : index
  %half = arith.constant 0.5 : f16
  %filled = tensor.insert %half into %empty[%first] : tensor<2xf16>
  %shape = arith.constant dense<[2, 1]> : tensor<2xi32>
  %column = tensor.reshape %filled(%shape) : (tensor<2xf16>, tensor<2xi32>) -> tensor<2x1xf16>
  %encoded = tensor.cast %column : tensor<2x1xf16> to tensor<2x1xf16, "any layout">
  %bits = tensor.bitcast %column : tensor<2x1xf16> to tensor<2x1xi16>
  // CHECK: {{\[\[}}0.5], [-427.25]] {{\[\[}}3800], [dead]]
  %1 = tile.print_tko "%g %x\n"(%encoded, %bits : tensor<2x1xf16, "any layout">, tensor<2x1xi16>)
  tile.return
}
