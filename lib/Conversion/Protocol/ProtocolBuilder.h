// Builds the scalar code by which some of a role's threads synchronise.

#ifndef TILE_CONVERSION_PROTOCOL_PROTOCOLBUILDER_H
#define TILE_CONVERSION_PROTOCOL_PROTOCOLBUILDER_H

#include "Dialect/TileNVVM/TileNVVM.h"
#include "TileDialect/Dialect/TileGPU/TileGPU.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile_gpu {

class ProtocolBuilder : public tile::TileBuilder {
public:
  using TileBuilder::TileBuilder;

  Value i32(int64_t value) { return fill(getI32Type(), value); }
  /// An `arith` op of `value` and a constant.
  template <typename Op>
  Value apply(Value value, int64_t constant) {
    return createOrFold<Op>(value, i32(constant));
  }
  Value equal(Value value, int64_t constant) {
    return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, value,
                                       i32(constant));
  }

  Value getThread() { return ThreadIdOp::create(*this).getThread(); }
  Value getWarp() { return ThreadIdOp::create(*this).getWarp(); }
  /// This thread's number among those of `warps` neighbouring warps.
  Value getLane(int64_t warps = 1) {
    return apply<arith::AndIOp>(getThread(), warps * tile::kWarpSize - 1);
  }

  Value elect() {
    return NVVM::ElectSyncOp::create(*this, getI1Type(), nullptr);
  }

  Value isFirstBlock() {
    return equal(ClusterPlaceOp::create(*this).getRank(), 0);
  }

  /// Runs `body` if `condition` is true or null.
  void when(Value condition, function_ref<void()> body) {
    if (!condition)
      return body();
    auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
    InsertionGuard guard(*this);
    setInsertionPointToStart(branch.thenBlock());
    body();
  }

  void sync(Value barrier, int64_t warps) {
    NVVM::BarrierOp::create(*this, Type(), barrier,
                            i32(warps * tile::kWarpSize), nullptr, nullptr);
  }
  void arrive(Value barrier, int64_t warps) {
    NVVM::BarrierArriveOp::create(*this, barrier, i32(warps * tile::kWarpSize));
  }
  void fenceSharedForAsync() {
    NVVM::FenceProxyOp::create(
        *this, NVVM::ProxyKind::async_shared,
        getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
  }
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_PROTOCOL_PROTOCOLBUILDER_H
