#include "Target/PTX/InlineAccesses.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

template <typename Access>
static bool takesWords(const Access *access) {
  return access && access->isSimple() &&
         access->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_GLOBAL &&
         getLoadStoreType(access)->getScalarType()->isIntegerTy(32);
}

static unsigned countWords(const Instruction *access) {
  return getLoadStoreType(access)->getPrimitiveSizeInBits() / 32;
}

static bool isStreaming(const Instruction *access) {
  return access->hasMetadata(LLVMContext::MD_nontemporal);
}

/// As in `.global.cs.v2.b32`.
static std::string spellModifiers(const Instruction *access) {
  const unsigned words = countWords(access);
  return formatv(".global{0}{1}.b32", isStreaming(access) ? ".cs" : "",
                 words > 1 ? ".v" + std::to_string(words) : "");
}

static std::string spellRegisters(unsigned first, unsigned count) {
  const std::string list =
      join(map_range(seq(first, first + count),
                     [](unsigned each) { return "$" + std::to_string(each); }),
           ", ");
  return count > 1 ? "{" + list + "}" : list;
}

static std::string repeat(StringRef text, unsigned count) {
  return join(SmallVector<StringRef>(count, text), "");
}

static Value *buildAssembly(IRBuilder<> &b, Type *result, StringRef ptx,
                            const std::string &constraints,
                            ArrayRef<Value *> operands) {
  auto *type = FunctionType::get(
      result, map_to_vector(operands, std::mem_fn(&Value::getType)),
      /*isVarArg=*/false);
  CallInst *call = b.CreateCall(
      InlineAsm::get(type, ptx, constraints + "~{memory}", true), operands);
  call->setDoesNotThrow();
  return call;
}

/// `mask` may be null.
static void inlineStore(StoreInst *store, Value *mask) {
  IRBuilder<> b(store);
  const unsigned words = countWords(store);
  Value *vector = b.CreateBitCast(store->getValueOperand(),
                                  FixedVectorType::get(b.getInt32Ty(), words));
  SmallVector<Value *> operands{mask ? mask : b.getTrue(),
                                store->getPointerOperand()};
  for (const unsigned number : seq(words))
    operands.push_back(b.CreateExtractElement(vector, number));
  buildAssembly(b, b.getVoidTy(),
                "@$0 st" + spellModifiers(store) + " [$1], " +
                    spellRegisters(2, words) + ";",
                "b,l," + repeat("r,", words), operands);
  store->eraseFromParent();
}

static void inlineLoad(LoadInst *load) {
  IRBuilder<> b(load);
  const unsigned words = countWords(load);
  Type *result = b.getInt32Ty();
  if (words > 1)
    result =
        StructType::get(b.getContext(), SmallVector<Type *>(words, result));
  Value *loaded =
      buildAssembly(b, result,
                    formatv("ld{0} {1}, [${2}];", spellModifiers(load),
                            spellRegisters(0, words), words)
                        .str(),
                    repeat("=r,", words) + "l,", load->getPointerOperand());
  if (words > 1) {
    Value *vector = PoisonValue::get(load->getType());
    for (const unsigned number : seq(words))
      vector = b.CreateInsertElement(
          vector, b.CreateExtractValue(loaded, number), number);
    loaded = vector;
  }
  load->replaceAllUsesWith(loaded);
  load->eraseFromParent();
}

/// The store that `branch` makes or skips, if it decides nothing else.
static StoreInst *findMaskedStore(const BranchInst &branch) {
  BasicBlock *taken = branch.getSuccessor(0);
  if (!taken->getSinglePredecessor() ||
      taken->getSingleSuccessor() != branch.getSuccessor(1))
    return nullptr;
  auto *store =
      dyn_cast_or_null<StoreInst>(taken->getTerminator()->getPrevNode());
  if (!takesWords(store) ||
      !std::all_of(taken->begin(), store->getIterator(),
                   [](const Instruction &earlier) {
                     return isSafeToSpeculativelyExecute(&earlier);
                   }))
    return nullptr;
  return store;
}

static void predicateStores(Function &function) {
  for (BasicBlock &block : function) {
    auto *branch = dyn_cast<BranchInst>(block.getTerminator());
    StoreInst *store =
        branch && branch->isConditional() ? findMaskedStore(*branch) : nullptr;
    if (!store)
      continue;
    BasicBlock *taken = store->getParent();
    block.splice(branch->getIterator(), taken, taken->begin(),
                 taken->getTerminator()->getIterator());
    inlineStore(store, branch->getCondition());
  }
}

static bool isWgmma(const Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->isInlineAsm() &&
         cast<InlineAsm>(call->getCalledOperand())
             ->getAsmString()
             .starts_with("wgmma");
}

void mlir::tile::inlineAccesses(Function &function) {
  // Accumulators set the count of registers, whatever the stores do.
  if (none_of(instructions(function), isWgmma))
    predicateStores(function);
  for (Instruction &each : make_early_inc_range(instructions(function))) {
    if (!isStreaming(&each))
      continue;
    if (auto *load = dyn_cast<LoadInst>(&each); takesWords(load))
      inlineLoad(load);
    else if (auto *store = dyn_cast<StoreInst>(&each); takesWords(store))
      inlineStore(store, nullptr);
  }
}
