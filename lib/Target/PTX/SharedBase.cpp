#include "Target/PTX/SharedBase.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

static bool startsMbarrier(const Instruction &instruction) {
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call && call->getCalledFunction()->getName().starts_with(
                     "llvm.nvvm.mbarrier.init");
}

static void readOnce(GlobalVariable &shared, Function &function) {
  convertUsersOfConstantsToInstructions(&shared, &function);
  auto isOwn = [&](const Use &use) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    return user && user->getFunction() == &function;
  };
  if (none_of(shared.uses(), isOwn))
    return;
  IRBuilder<> b(&function.front(), function.front().getFirstInsertionPt());
  auto *move = InlineAsm::get(
      FunctionType::get(shared.getType(), shared.getType(), /*isVarArg=*/false),
      "mov.u32 $0, $1;", "=r,r", /*hasSideEffects=*/true);
  CallInst *base = b.CreateCall(move, &shared);
  base->setDoesNotThrow();
  shared.replaceUsesWithIf(
      base, [&](Use &use) { return isOwn(use) && use.getUser() != base; });
}

void mlir::tile::readSharedBaseOnce(Function &function) {
  if (none_of(instructions(function), startsMbarrier))
    return;
  for (GlobalVariable &global : function.getParent()->globals())
    if (global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      readOnce(global, function);
}
