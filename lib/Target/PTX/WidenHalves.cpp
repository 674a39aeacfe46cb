#include "Target/PTX/WidenHalves.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

void mlir::tile::widenHalves(Function &function) {
  for (Instruction &each : make_early_inc_range(instructions(function))) {
    llvm::Value *pair = nullptr;
    uint64_t half = 0;
    if (!each.getType()->isFloatTy() ||
        !match(&each, m_FPExt(m_ExtractElt(m_Value(pair),
                                           PatternMatch::m_ConstantInt(half)))))
      continue;
    IRBuilder<> b(&each);
    if (pair->getType() != llvm::FixedVectorType::get(b.getBFloatTy(), 2))
      continue;
    llvm::Value *word = b.CreateBitCast(pair, b.getInt32Ty());
    word = half == 0 ? b.CreateShl(word, 16) : b.CreateAnd(word, 0xffff0000);
    each.replaceAllUsesWith(b.CreateBitCast(word, each.getType()));
    each.eraseFromParent();
  }
}
