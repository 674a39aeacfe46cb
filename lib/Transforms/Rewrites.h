// The steps of --tile-simplify, --tile-decompose and --tile-cut-tiles.

#ifndef TILE_TRANSFORMS_REWRITES_H
#define TILE_TRANSFORMS_REWRITES_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::tile {

/// All of --tile-simplify.
void simplify(Operation *root);

/// Applies `patterns` and all folds under `root` until nothing changes.
void applyWithFolds(Operation *root, const FrozenRewritePatternSet &patterns);

/// Replaces `op` with what one run of `block`, a block of its own, does.
void replaceWithBlock(RewriterBase &rewriter, Operation *op, Block *block,
                      ValueRange arguments = {});

/// Shortens chains of tokens without losing an order that matters.
void populateTokenPatterns(RewritePatternSet &patterns);

/// Inlines every call in a kernel, then erases the functions.
LogicalResult inlineCalls(ModuleOp module);

/// Rewrites the `tensor`, `ub`, `cf` and `scf` ops that have a core equivalent.
/// Fails if `kernel` has a type that `verifyKernelTypes` refuses.
LogicalResult decomposeUpstreamOps(EntryOp kernel);

/// Rewrites cat, extract, insert, pack, unpack and mmaf_scaled.
void decomposeCompositeOps(EntryOp kernel, bool keepsScaledMmas = false);
LogicalResult expandScaledMma(MmaFScaledOp op, PatternRewriter &rewriter);

/// Ensures that each view comes straight from a `make_*_view` op, and that
/// only accesses use it.
LogicalResult resolveViews(EntryOp kernel);

/// Rewrites the accesses of resolved views of 4-bit elements.
LogicalResult accessNibblesAsBytes(EntryOp kernel);

/// Rewrites each constant tile that is no splat, adding globals to `symbols`.
void expandConstants(EntryOp kernel, SymbolTable &symbols);

/// Cuts as --tile-cut-tiles does, in a kernel that is decomposed and simplified
/// and stays so. It may add `tile.alloca`s. Returns whether it cut a tile.
bool cutTiles(EntryOp kernel, uint64_t maxElements);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_REWRITES_H
