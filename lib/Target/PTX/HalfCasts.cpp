#include "Target/PTX/HalfCasts.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

/// NVPTX would shift the high half down, and then up again.
static Value *widenHalfOfWord(IRBuilder<> &b, Instruction &cast) {
  Value *pair = nullptr;
  uint64_t half = 0;
  if (!cast.getType()->isFloatTy() ||
      !match(&cast,
             m_FPExt(m_ExtractElt(m_Value(pair), m_ConstantInt(half)))) ||
      pair->getType() != FixedVectorType::get(b.getBFloatTy(), 2))
    return nullptr;
  Value *word = b.CreateBitCast(pair, b.getInt32Ty());
  word = half == 0 ? b.CreateShl(word, 16) : b.CreateAnd(word, 0xffff0000);
  return b.CreateBitCast(word, cast.getType());
}

/// The f32 that `half` is rounded from, or null.
static Value *findUnrounded(Value *half) {
  Value *wide = nullptr;
  return half->getType()->isBFloatTy() &&
                 match(half, m_FPTrunc(m_Value(wide))) &&
                 wide->getType()->isFloatTy()
             ? wide
             : nullptr;
}

/// To round one number takes the slow unit of the special functions. To round
/// two does not, and with zero as the low half the result is an f32 already.
static Value *roundInPlace(IRBuilder<> &b, Instruction &cast) {
  Value *wide = isa<FPExtInst>(cast) && cast.getType()->isFloatTy()
                    ? findUnrounded(cast.getOperand(0))
                    : nullptr;
  if (!wide)
    return nullptr;
  Value *pair = b.CreateIntrinsic(Intrinsic::nvvm_ff2bf16x2_rn,
                                  {wide, ConstantFP::get(wide->getType(), 0)});
  return b.CreateBitCast(pair, cast.getType());
}

/// The optimiser rounds before a mask, which keeps two roundings from pairing.
static Value *roundAfterMask(IRBuilder<> &b, Instruction &select) {
  if (!isa<SelectInst>(select))
    return nullptr;
  for (unsigned side : {1, 2}) {
    Value *wide = findUnrounded(select.getOperand(side));
    auto *other = dyn_cast<ConstantFP>(select.getOperand(3 - side));
    if (!wide || !other || other->isNaN())
      continue;
    Value *exact = b.CreateFPExt(other, wide->getType());
    return b.CreateFPTrunc(b.CreateSelect(select.getOperand(0),
                                          side == 1 ? wide : exact,
                                          side == 1 ? exact : wide),
                           select.getType());
  }
  return nullptr;
}

void mlir::tile::lowerHalfCasts(Function &function) {
  for (auto rewrite : {roundAfterMask, roundInPlace, widenHalfOfWord}) {
    for (Instruction &each : make_early_inc_range(instructions(function))) {
      IRBuilder<> b(&each);
      if (llvm::Value *replacement = rewrite(b, each)) {
        each.replaceAllUsesWith(replacement);
        each.eraseFromParent();
      }
    }
  }
}
