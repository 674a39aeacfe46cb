#include "Target/PTX/PredicateStores.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

static bool storesWords(const StoreInst &store) {
  return store.isSimple() &&
         store.getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_GLOBAL &&
         store.getValueOperand()->getType()->getScalarType()->isIntegerTy(32);
}

/// The store that `branch` makes or skips, if it decides nothing else.
static StoreInst *findMaskedStore(const BranchInst &branch) {
  BasicBlock *taken = branch.getSuccessor(0);
  if (!taken->getSinglePredecessor() ||
      taken->getSingleSuccessor() != branch.getSuccessor(1))
    return nullptr;
  auto *store =
      dyn_cast_or_null<StoreInst>(taken->getTerminator()->getPrevNode());
  if (!store || !storesWords(*store) ||
      !std::all_of(taken->begin(), store->getIterator(),
                   [](const Instruction &earlier) {
                     return isSafeToSpeculativelyExecute(&earlier);
                   }))
    return nullptr;
  return store;
}

static void predicate(StoreInst *store, Value *mask) {
  IRBuilder<> b(store);
  Value *words = store->getValueOperand();
  SmallVector<Value *> operands{mask, store->getPointerOperand()};
  StringRef ptx = "@$0 st.global.b32 [$1], $2;";
  if (auto *vector = dyn_cast<FixedVectorType>(words->getType())) {
    ptx = vector->getNumElements() == 2
              ? "@$0 st.global.v2.b32 [$1], {$2, $3};"
              : "@$0 st.global.v4.b32 [$1], {$2, $3, $4, $5};";
    for (const unsigned number : seq(vector->getNumElements()))
      operands.push_back(b.CreateExtractElement(words, number));
  } else {
    operands.push_back(words);
  }
  std::string constraints = "b,l,";
  for (size_t left = operands.size() - 2; left > 0; --left)
    constraints += "r,";
  auto *type = FunctionType::get(
      b.getVoidTy(), map_to_vector(operands, std::mem_fn(&Value::getType)),
      /*isVarArg=*/false);
  b.CreateCall(InlineAsm::get(type, ptx, constraints + "~{memory}",
                              /*hasSideEffects=*/true),
               operands)
      ->setDoesNotThrow();
  store->eraseFromParent();
}

static bool isWgmma(const Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->isInlineAsm() &&
         cast<InlineAsm>(call->getCalledOperand())
             ->getAsmString()
             .starts_with("wgmma");
}

void mlir::tile::predicateStores(Function &function) {
  // Its accumulators set the count of registers, whatever the stores do.
  if (any_of(instructions(function), isWgmma))
    return;
  for (BasicBlock &block : function) {
    auto *branch = dyn_cast<BranchInst>(block.getTerminator());
    StoreInst *store =
        branch && branch->isConditional() ? findMaskedStore(*branch) : nullptr;
    if (!store)
      continue;
    BasicBlock *taken = store->getParent();
    block.splice(branch->getIterator(), taken, taken->begin(),
                 taken->getTerminator()->getIterator());
    predicate(store, branch->getCondition());
  }
}
