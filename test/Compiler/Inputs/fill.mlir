// A kernel at the last stage before NVVM, so that tests of the driver do not
// depend on how tiles are lowered.
llvm.func @fill(%out: !llvm.ptr<1>, %x: f32) attributes {nvvm.kernel} {
  %square = arith.mulf %x, %x : f32
  llvm.store %square, %out : f32, !llvm.ptr<1>
  llvm.return
}
