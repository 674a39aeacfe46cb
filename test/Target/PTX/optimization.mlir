// At every level, variables become registers, loops stay rolled and vector
// accesses stay whole.

// RUN: tile-translate --tile-to-ptx -O0 %s | FileCheck %s --implicit-check-not=.local --implicit-check-not=.global.
// RUN: tile-translate --tile-to-ptx -O3 %s | FileCheck %s --implicit-check-not=.local --implicit-check-not=.global.

// CHECK: ld.global.v4.b32
// CHECK: st.global.v4.b32
llvm.func @shift(%data: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %variable = llvm.alloca %c1 x !llvm.ptr<1> : (i32) -> !llvm.ptr
  llvm.store %data, %variable : !llvm.ptr<1>, !llvm.ptr
  scf.for %i = %c1 to %c4 step %c1 : i32 {
    %from = llvm.load %variable : !llvm.ptr -> !llvm.ptr<1>
    %to = llvm.getelementptr %from[4096] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
    %halves = llvm.load %from {alignment = 16} : !llvm.ptr<1> -> vector<8xbf16>
    %one = llvm.extractelement %halves[%c1 : i32] : vector<8xbf16>
    %changed = llvm.insertelement %one, %halves[%c4 : i32] : vector<8xbf16>
    llvm.store %changed, %to {alignment = 16} : vector<8xbf16>, !llvm.ptr<1>
    llvm.store %to, %variable : !llvm.ptr<1>, !llvm.ptr
  }
  llvm.return
}
