// Writes a tiled kernel as `tile` ops.
//
// A node becomes a tile with an axis for each tiled loop that it varies with,
// in the outermost place where those loops are known. Tiles are whole even at a
// loop's end. Past it, loads give zeros and the rest is arbitrary, so
// reductions and assertions mask it.

#ifndef TILE_CONVERSION_LINALGTOTILE_EMITTER_H
#define TILE_CONVERSION_LINALGTOTILE_EMITTER_H

#include "Conversion/LinalgToTile/Tiling.h"
#include "Transforms/TileBuilder.h"

namespace mlir::tile::from_linalg {

constexpr int64_t kWideAccessBytes = 16;

/// How a kernel learns what its launch knows.
class Parameters {
public:
  virtual ~Parameters() = default;

  /// The value of a node that the host can compute, or null if the kernel is
  /// to. Accesses are faster if it is a multiple of `wanted`.
  virtual Value getNumber(Expr node, int64_t wanted) = 0;
  /// The address of `tensor`, with what it can take of `offset`.
  virtual Value getPointer(Value tensor, Index &offset) = 0;
};

/// Those of the `optimization_hints` on `ops` that are for a whole kernel.
DictionaryAttr getKernelHints(ArrayRef<Operation *> ops);

/// Points out each reduction of `kernel` that takes one step after another.
void remarkSequential(const Kernel &kernel, EntryOp entry, StringRef pass);

class Emitter {
public:
  /// What no loop varies goes where `b` stands.
  Emitter(Graph &graph, const Kernel &kernel, const Tiling &tiling,
          Parameters &parameters, TileBuilder &b);

  /// An i32.
  Value countTiles(Expr loop);
  /// Where `b` stands from now on, `number` counts through the tiles of
  /// `loops`, the last fastest. If it `mayOverrun`, it may be past them all.
  void enter(ArrayRef<Expr> loops, Value number, bool mayOverrun = false);
  /// Fails if the kernel grows past the limits.
  LogicalResult emitStores();
  Value emitScalar(Expr node) { return emit(node).value; }

  /// For a tensor that is stored over another, that other.
  DenseMap<Value, Value> overwritten;
  /// The loads that are to run ahead, though they feed no MMA.
  DenseSet<Expr> runAhead;
  /// Whether a failed assertion only ends the launch.
  bool isSilent = false;

private:
  struct Tile {
    Value value;
    Exprs axes;
  };
  using Tiles = SmallVector<Tile, 1>;
  using Values = SmallVector<Value>;
  struct Scope {
    Block *block;
    /// The number of the tile, for each loop that it binds.
    DenseMap<Expr, Value> indices{};
    bool mayOverrun = false;
    DenseMap<Expr, Tiles> known{};
  };

  // Emitter.cpp
  /// The innermost scope that binds one of `loops`.
  size_t findHome(ArrayRef<Expr> loops) const;
  Tiles emitAll(Expr node);
  Tile emit(Expr node) { return emitAll(node).front(); }
  Value emit(Expr node, const Exprs &axes) { return arrange(emit(node), axes); }
  Tiles compute(Expr node);
  Tiles emitApply(Expr node);
  Tile emitChecked(Expr node);
  Value getConstant(int64_t number);
  SmallVector<int64_t> getShape(ArrayRef<Expr> axes) const;
  Value arrange(const Tile &tile, const Exprs &axes);
  Exprs join(ArrayRef<Expr> first, ArrayRef<Expr> second) const;
  template <typename Op, typename... Attributes>
  Tile combine(const Tile &lhs, const Tile &rhs, Attributes... attributes) {
    Exprs axes = join(lhs.axes, rhs.axes);
    return {b.createOrFold<Op>(attributes..., arrange(lhs, axes),
                               arrange(rhs, axes)),
            axes};
  }
  /// Runs `step` for each tile of `loops`. `range` may narrow the tiles of one.
  Values emitLoops(ArrayRef<Expr> loops, const Values &initial,
                   function_ref<Values(const Values &)> step,
                   int64_t maxUnrolled = 1, std::pair<Value, Value> range = {});

  // EmitIndices.cpp
  Value getTileIndex(Expr loop);
  bool mayLeave(Expr loop) const;
  Tile getCoordinates(Expr loop);
  Value getExtent(Expr loop, int64_t wanted = 1);
  /// Where `loops` are within their extents. It has no value if they always
  /// are.
  Tile isWithin(ArrayRef<Expr> loops);
  /// `otherwise` where one of `loops` is past its end.
  Tile mask(const Tile &tile, TypedAttr otherwise, ArrayRef<Expr> loops);
  /// i32 if that holds all of `indices`, and else i64.
  Type getIndexType(ArrayRef<Index> indices);
  Value getUniform(const Index &index, int64_t wanted);
  Tile emitIndex(const Index &index, Type type, int64_t wanted = 1);
  Tile emitTerms(Index index, Type type, int64_t wanted);
  Tile emitQuotient(Expr node);
  Tile emitNonNegative(Expr node);

  // EmitAccesses.cpp
  struct View;
  std::optional<View> makeView(Expr access);
  /// The pointers and the mask, which may be null, for each step of `loops`.
  std::pair<Value, Value> makePointers(Expr access, ArrayRef<Expr> loops);
  Tile emitLoad(Expr load);
  void emitStore(Expr store);

  // EmitReductions.cpp
  Exprs findSiblings(Expr reduction);
  Tile emitReductions(Expr reduction);
  Value emitReduce(const Tile &tile, Expr loop, OperationName combiner);
  Tile getFactor(Expr factor, ArrayRef<Expr> summed);
  Value emitMma(Tile lhs, Tile rhs, ArrayRef<Expr> summed, const Tile &sum,
                unsigned unsignedBits);
  std::pair<Value, Value> emitKeyRange(Expr attention);
  Tiles emitAttention(Expr attention);
  Tiles emitFold(Expr fold);

  Graph &graph;
  const Kernel &kernel;
  const Tiling &tiling;
  Parameters &parameters;
  TileBuilder &b;
  std::vector<Scope> scopes;
  /// How many reductions each node is nested over, itself included. Those of
  /// one depth cannot depend on each other.
  DenseMap<Expr, unsigned> depths;
  Exprs reductions;
  DenseMap<Value, Values> loadTokens;
  int64_t emittedNodes = 0;
  /// After an error, tiles are zeros.
  bool hasFailed = false;
};

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_EMITTER_H
