// TMA takes an array whose sizes are loaded only if its rows end on 16 bytes.
// Nearly all do, so the loops of MMAs after its descriptor get a test for it.

#include "Analysis/RareBranches.h"
#include "Analysis/TripCounts.h"
#include "Target/Triton/Conversions.h"
#include "Transforms/Versioning.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

static OpOperand &getRowLength(tt::MakeDescriptorOp make) {
  return make->getOpOperand(make.getType().getRank());
}

static int64_t getElementBytes(tt::MakeDescriptorOp make) {
  return getStorageBits(make.getType().getElement()) / 8;
}

/// One that control flow carries gets no TMA anyway.
static bool gainsByTest(tt::MakeDescriptorOp make) {
  return std::cmp_equal(make->getNumOperands(),
                        1 + (2 * make.getType().getRank())) &&
         getRowLength(make).get().getDefiningOp<LoadPtrOp>() &&
         llvm::all_of(make->getUsers(), isDescriptorAccess);
}

/// Returns whether `block` got a test.
static bool addTest(Block &block) {
  auto makes =
      llvm::filter_to_vector(block.getOps<tt::MakeDescriptorOp>(), gainsByTest);
  if (makes.empty())
    return false;
  Operation *last = makes.back();
  llvm::erase_if(makes, [&](Operation *make) {
    return llvm::any_of(make->getUsers(), [&](Operation *user) {
      return block.findAncestorOpInBlock(*user)->isBeforeInBlock(last);
    });
  });
  if (std::none_of(last->getIterator(), block.end(),
                   [](Operation &op) { return loopsOverMmas(&op); }))
    return false;
  for (tt::MakeDescriptorOp make : llvm::drop_end(makes))
    make->moveBefore(last);

  TileBuilder b(makes.front());
  Value zero = b.zero(b.getI32Type()), excess = zero;
  for (tt::MakeDescriptorOp make : makes) {
    Value low =
        b.fill(b.getI32Type(), (kAlignmentBytes / getElementBytes(make)) - 1);
    excess = b.createOrFold<arith::OrIOp>(
        arith::AndIOp::create(b, getRowLength(make).get(), low), excess);
  }
  versionFrom(makes.front(),
              arith::CmpIOp::create(b, arith::CmpIPredicate::eq, excess, zero))
      ->setAttr(kRareElseAttr, b.getUnitAttr());
  for (tt::MakeDescriptorOp make : makes) {
    b.setInsertionPoint(make);
    OpOperand &length = getRowLength(make);
    length.set(assumeAligned(b, length.get(), getElementBytes(make)));
  }
  return true;
}

void triton::testRowLengths(EntryOp kernel) {
  // Each further test could double the kernel.
  kernel.walk([](Block *block) {
    return addTest(*block) ? WalkResult::interrupt() : WalkResult::advance();
  });
}
