#include "Conversion/TileToGPU/MmaRings.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::tile_gpu;

RingOp MmaRings::add(Location loc, Use use, BufferType buffer,
                     CopyEngine engine, int64_t stages, unsigned issuer) {
  OpBuilder b(roles);
  auto ring = RingOp::create(b, loc, b.getType<RingType>(buffer), stages,
                             engine, /*multicast=*/false);
  entries.push_back({ring, use, issuer});
  return ring;
}

void MmaRings::share(Use use) {
  DenseMap<Operation *, size_t> positions;
  roles.walk(
      [&](Operation *op) { positions.try_emplace(op, positions.size()); });
  // From the first to the last op that touches the ring or its buffers.
  DenseMap<Operation *, std::pair<size_t, size_t>> spans;
  for (const Entry &entry : entries) {
    SmallVector<size_t> all;
    for (Operation *user : entry.ring->getUsers()) {
      all.push_back(positions.at(user));
      for (Operation *access : user->getUsers())
        all.push_back(positions.at(access));
    }
    spans[entry.ring] = {*llvm::min_element(all), *llvm::max_element(all)};
  }
  llvm::sort(entries, [&](const Entry &a, const Entry &b) {
    return spans.at(a.ring) < spans.at(b.ring);
  });

  for (Entry next : std::exchange(entries, {})) {
    auto *free = llvm::find_if(entries, [&](Entry each) {
      return each.use == use && next.use == use && each.issuer == next.issuer &&
             each.ring.getType() == next.ring.getType() &&
             each.ring->getAttrDictionary() == next.ring->getAttrDictionary() &&
             spans.at(each.ring).second < spans.at(next.ring).first;
    });
    if (free == entries.end()) {
      entries.push_back(next);
      continue;
    }
    spans[free->ring].second = spans.at(next.ring).second;
    next.ring->replaceAllUsesWith(free->ring);
    next.ring.erase();
  }
}

static int64_t countColumns(RingOp ring) {
  return ring.getStages() * tmem::countColumns(ring.getType().getBuffer());
}

static bool isFilledOften(RingOp ring) {
  auto commits =
      llvm::filter_to_vector(ring->getUsers(), llvm::IsaPred<RingCommitOp>);
  return commits.size() > 1 ||
         commits.front()->getParentOfType<LoopLikeOpInterface>();
}

LogicalResult MmaRings::allocate(int64_t budget) {
  auto held = llvm::filter_to_vector(entries, [](Entry entry) {
    return entry.ring.getType().getBuffer().isInTensorMemory();
  });
  int64_t total = 0;
  for (const Entry &entry : held)
    total += countColumns(entry.ring);
  if (total > budget)
    return emitError(held.back().ring.getLoc())
           << "the MMAs need " << total
           << " columns of tensor memory, but a block has " << budget;

  // Sums come first, as their second stage lets MMAs overlap what reads them.
  for (Use wanted : {Use::Sums, Use::Operand}) {
    for (auto [ring, use, issuer] : held) {
      if (use == wanted && isFilledOften(ring) &&
          (use == Use::Operand || ring.getEngine() == CopyEngine::Mma) &&
          total + countColumns(ring) <= budget) {
        total += countColumns(ring);
        ring.setStages(2);
      }
    }
  }

  // The sizes are powers of two, so this order aligns each buffer.
  llvm::stable_sort(held, [](const Entry &a, const Entry &b) {
    return countColumns(a.ring) > countColumns(b.ring);
  });
  int64_t column = 0;
  for (const Entry &entry : held) {
    entry.ring->setDiscardableAttr(
        tmem::kColumnsKey, AllocationAttr::get(roles.getContext(), column,
                                               countColumns(entry.ring)));
    column += countColumns(entry.ring);
  }
  OpBuilder b(roles);
  auto alloc = TmemAllocOp::create(
      b, roles.getLoc(),
      std::max<int64_t>(tmem::kMinColumns, llvm::bit_ceil<uint64_t>(total)));
  tile::remarkPassed(alloc, "tile-gpu-add-issuing-roles", "mma",
                     "the kernel uses " + Twine(alloc.getColumns()) +
                         " columns of tensor memory");
  return success();
}
