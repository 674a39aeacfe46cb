#include "Target/PTX/WidenHalves.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

static void widen(Instruction &each) {
  llvm::Value *pair = nullptr;
  uint64_t half = 0;
  if (!each.getType()->isFloatTy() ||
      !match(&each, m_FPExt(m_ExtractElt(m_Value(pair), m_ConstantInt(half)))))
    return;
  IRBuilder<> b(&each);
  if (pair->getType() != FixedVectorType::get(b.getBFloatTy(), 2))
    return;
  llvm::Value *word = b.CreateBitCast(pair, b.getInt32Ty());
  word = half == 0 ? b.CreateShl(word, 16) : b.CreateAnd(word, 0xffff0000);
  each.replaceAllUsesWith(b.CreateBitCast(word, each.getType()));
  each.eraseFromParent();
}

void mlir::tile::widenHalves(Function &function) {
  llvm::for_each(make_early_inc_range(instructions(function)), widen);
}
