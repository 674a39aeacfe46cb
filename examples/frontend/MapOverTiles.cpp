// map-over-tiles
// Requires: functions of f32 scalars that hold only constants and element-wise
//           ops, as the parser makes them.
// Ensures:  a `tile.entry(inputs..., result, length)` in place of each.

#include "MapOverTiles.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

/// The vector at `base`, cut into tiles of the shape of `tile`.
static Value makeTiles(ImplicitLocOpBuilder &builder, Value base, Value length,
                       RankedTensorType tile) {
  MLIRContext *context = builder.getContext();
  auto vectorType = tile::TensorViewType::get(
      context, {ShapedType::kDynamic}, tile.getElementType(), /*strides=*/{1});
  auto tilesType =
      tile::PartitionViewType::get(context, tile.getShape(), vectorType,
                                   /*padding=*/std::nullopt, /*dimMap=*/{0});
  const Value vector = tile::MakeTensorViewOp::create(builder, vectorType, base,
                                                      length, ValueRange());
  return tile::MakePartitionViewOp::create(builder, tilesType, vector);
}

/// `arith` and `math` ops work on tiles as they do on scalars.
static void cloneOnTiles(ImplicitLocOpBuilder &builder, Operation &op,
                         RankedTensorType tile, IRMapping &tiles) {
  Value result = builder.clone(op, tiles)->getResult(0);
  if (op.hasTrait<OpTrait::ConstantLike>())
    tiles.map(op.getResult(0),
              tile::BroadcastOp::create(builder, tile, result).getResult());
  else
    result.setType(tile);
}

static void buildKernel(func::FuncOp function, RankedTensorType tile,
                        tile::DivByAttr aligned) {
  ImplicitLocOpBuilder builder(function.getLoc(), function);
  const unsigned numInputs = function.getNumArguments();
  SmallVector<Type> parameters(numInputs + 1,
                               tile::PointerType::get(tile.getElementType()));
  parameters.push_back(builder.getI32Type());
  auto kernel = tile::EntryOp::create(builder, function.getName(), parameters);
  builder.setInsertionPointToStart(&kernel.getBody().front());

  const Value block = tile::GetTileBlockIdOp::create(builder).getX();
  const Type tokenType = tile::TokenType::get(builder.getContext());
  auto viewOf = [&](unsigned parameter) {
    const Value base =
        tile::AssumeOp::create(builder, aligned, kernel.getArgument(parameter));
    return makeTiles(builder, base, kernel.getArguments().back(), tile);
  };
  IRMapping tiles;
  SmallVector<Value> loaded;
  for (const BlockArgument input : function.getArguments()) {
    auto load = tile::LoadViewOp::create(
        builder, tile, tokenType, viewOf(input.getArgNumber()), block,
        /*inbounds=*/nullptr, /*token=*/nullptr, tile::MemoryOrder::Weak,
        /*scope=*/nullptr, /*optimization_hints=*/nullptr);
    tiles.map(input, load.getResult());
    loaded.push_back(load.getResultToken());
  }
  Block &body = function.front();
  for (Operation &op : body.without_terminator())
    cloneOnTiles(builder, op, tile, tiles);

  // The result may overwrite an input, and only tokens order memory.
  const Value afterLoads =
      tile::JoinTokensOp::create(builder, tokenType, loaded);
  tile::StoreViewOp::create(
      builder, tiles.lookup(body.getTerminator()->getOperand(0)),
      viewOf(numInputs), block, /*inbounds=*/nullptr, afterLoads,
      tile::MemoryOrder::Weak, /*scope=*/nullptr,
      /*optimization_hints=*/nullptr);
  tile::ReturnOp::create(builder);
}

namespace {
struct MapOverTiles final : PassWrapper<MapOverTiles, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MapOverTiles)

  MapOverTiles(int64_t tileSize, uint64_t alignment)
      : tileSize(tileSize), alignment(alignment) {}

  StringRef getArgument() const override { return "map-over-tiles"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<tile::TileDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto complain = [&] { return emitError(module.getLoc(), "tile size: "); };
    auto tile =
        RankedTensorType::get(tileSize, Float32Type::get(&getContext()));
    if (failed(tile::verifyTileType(complain, tile)))
      return signalPassFailure();
    auto aligned = tile::DivByAttr::getChecked(
        [&] { return emitError(module.getLoc(), "alignment: "); },
        &getContext(), alignment,
        /*every=*/std::optional<int64_t>(), /*along=*/std::optional<int64_t>());
    if (!aligned)
      return signalPassFailure();
    for (auto function :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
      buildKernel(function, tile, aligned);
      function.erase();
    }
  }

  int64_t tileSize;
  uint64_t alignment;
};
} // namespace

std::unique_ptr<Pass> formula::createMapOverTilesPass(int64_t tileSize,
                                                      uint64_t alignment) {
  return std::make_unique<MapOverTiles>(tileSize, alignment);
}
