#include "Target/PTX/WideProducts.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

using Factors = std::pair<llvm::Value *, llvm::Value *>;

/// The i32 that `wide` extends in this way, or null.
static llvm::Value *narrow(llvm::Value *wide, bool isSigned) {
  llvm::Value *source = nullptr;
  const APInt *constant = nullptr;
  if (match(wide, m_APInt(constant)) &&
      (isSigned ? constant->isSignedIntN(32) : constant->isIntN(32)))
    return ConstantInt::get(wide->getContext(), constant->trunc(32));
  const bool extends = isSigned ? match(wide, m_SExtLike(m_Value(source)))
                                : match(wide, m_ZExt(m_Value(source)));
  return extends && source->getType()->isIntegerTy(32) ? source : nullptr;
}

/// Extends the factors of `product` right before it, if they have 32 bits.
static std::optional<Factors> extendInPlace(Instruction &product) {
  for (const bool isSigned : {true, false}) {
    llvm::Value *left = narrow(product.getOperand(0), isSigned);
    llvm::Value *right = narrow(product.getOperand(1), isSigned);
    if (!left || !right)
      continue;
    IRBuilder<> b(&product);
    product.setOperand(0, b.CreateIntCast(left, product.getType(), isSigned));
    product.setOperand(1, b.CreateIntCast(right, product.getType(), isSigned));
    return Factors(left, right);
  }
  return std::nullopt;
}

static void exposeIn(BasicBlock &block) {
  DenseMap<Factors, Instruction *> wide;
  SmallVector<Instruction *> narrowProducts;
  for (Instruction &each : block) {
    if (each.getOpcode() != Instruction::Mul)
      continue;
    if (each.getType()->isIntegerTy(32))
      narrowProducts.push_back(&each);
    else if (each.getType()->isIntegerTy(64))
      if (std::optional<Factors> factors = extendInPlace(each))
        wide.try_emplace(*factors, &each);
  }
  for (Instruction *low : narrowProducts) {
    Instruction *whole = wide.lookup({low->getOperand(0), low->getOperand(1)});
    if (!whole)
      whole = wide.lookup({low->getOperand(1), low->getOperand(0)});
    if (!whole)
      continue;
    // The low half may come first. Equal products are merged as they are
    // selected.
    IRBuilder<> b(low);
    Instruction *copy = whole->clone();
    copy->dropPoisonGeneratingFlags();
    for (Use &factor : copy->operands())
      if (auto *extension = dyn_cast<Instruction>(factor))
        factor = b.Insert(extension->clone());
    low->replaceAllUsesWith(b.CreateTrunc(b.Insert(copy), low->getType()));
  }
}

void mlir::tile::exposeWideProducts(Function &function) {
  for_each(function, exposeIn);
}
