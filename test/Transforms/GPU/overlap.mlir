// DEFINE: %{lower} = tile-opt --tile-inline --tile-decompose --tile-set-target
// DEFINE: %{layouts} = --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma --tile-gpu-assign-layouts
// DEFINE: %{gemm} = %S/../../Compiler/Inputs/gemm.mlir
// DEFINE: %{attention} = %S/../../Compiler/Inputs/attention.mlir
// DEFINE: %{overlap} = tile-opt --tile-gpu-overlap --remarks-filter='tile-.*' 2>&1

// RUN: %{lower} %{gemm} --tile-gpu-plan='warps=4 stages=3' %{layouts} | %{overlap} | FileCheck %s --check-prefix=DEFERRED
// DEFERRED: the MMA stays in flight into the next iteration
// DEFERRED: scf.for
// DEFERRED: tile_gpu.wgmma %
// DEFERRED-NEXT: tile_gpu.wgmma_wait pending 1
// DEFERRED-COUNT-2: tile_gpu.ring_release %{{.*}} keep 1
// DEFERRED: tile_gpu.wgmma_wait pending 0
// DEFERRED-COUNT-2: tile_gpu.ring_release %{{.*}} keep 0

// A product in flight would hold the only buffer.
// RUN: %{lower} %{gemm} --tile-gpu-plan='warps=4 stages=1' %{layouts} | %{overlap} \
// RUN:   | FileCheck %s --check-prefix=SINGLE --implicit-check-not='keep 1'
// SINGLE: tile_gpu.wgmma %
// SINGLE-NEXT: tile_gpu.wgmma_wait pending 0

// RUN: %{lower} %{attention} --tile-gpu-plan='warps=8 stages=2 occupancy=1' %{layouts} -o %t
// RUN: %{overlap} %t | FileCheck %s --check-prefix=CHAINED
// CHAINED: the MMA overlaps the next iteration's element-wise work
// CHAINED-COUNT-2: tile_gpu.wgmma %
// CHAINED: tile_gpu.wgmma_wait pending 1
// CHAINED: tile.reduce
// CHAINED: tile_gpu.wgmma_wait pending 0

// The keys go back before the softmax starts.
// RUN: tile-opt %t --tile-gpu-overlap=interleave=false | FileCheck %s --check-prefix=EARLY --implicit-check-not='pending 1'
// EARLY: tile_gpu.wgmma_wait pending 0
// EARLY-NEXT: tile_gpu.ring_release
// EARLY: tile.reduce
