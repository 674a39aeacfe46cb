// Four faults of ptxas are avoided here:
//
// - 13.0 can run a loop once if its counter starts above the bound and wraps.
//   On LLVM IR, a loop whose constant steps span half of the counter's range
//   gets a second counter, from 0, to decide when it ends.
// - 13.0 loses most of an accumulator if it finds that a wgmma never runs. On
//   LLVM IR, each branch round a wgmma gets a condition that it cannot fold.
// - 13.0 to 13.5 can read the high half of a word from the wrong register.
// - 13.0 can convert a float to an integer when it stores a byte of it.
//
// The last two are mended in the PTX. ShuffleRuns.h avoids a slow assembly.

#include "Target/PTX/PtxasFaults.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/IteratedDominanceFrontier.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;

/// Whether `value` moves by half of its range or more in `steps` and one more.
static bool goesFar(const llvm::SCEV *value, const APInt &steps) {
  const auto *counter = dyn_cast<llvm::SCEVAddRecExpr>(value);
  const auto *step =
      counter ? dyn_cast<llvm::SCEVConstant>(counter->getOperand(1)) : nullptr;
  if (!step || step->getAPInt().abs().isOne())
    return false;
  const unsigned width = step->getAPInt().getBitWidth();
  const APInt distance = step->getAPInt().abs().zext(2 * width) *
                         (steps.zextOrTrunc(2 * width) + 2);
  return distance.getActiveBits() >= width;
}

void tile::countWideLoopsFromZero(llvm::LoopInfo &loops,
                                  llvm::ScalarEvolution &values) {
  for (llvm::Loop *loop : loops.getLoopsInPreorder()) {
    SmallVector<llvm::BasicBlock *> exiting;
    loop->getExitingBlocks(exiting);
    for (llvm::BasicBlock *block : exiting) {
      auto *branch = dyn_cast<llvm::BranchInst>(block->getTerminator());
      auto *test =
          branch ? dyn_cast<llvm::ICmpInst>(branch->getCondition()) : nullptr;
      const auto *steps =
          test ? dyn_cast<llvm::SCEVConstant>(values.getExitCount(loop, block))
               : nullptr;
      if (!steps || llvm::none_of(test->operands(), [&](llvm::Value *operand) {
            return goesFar(values.getSCEV(operand), steps->getAPInt());
          }))
        continue;
      llvm::BasicBlock *header = loop->getHeader();
      llvm::IRBuilder<> b(header, header->begin());
      llvm::PHINode *counter = b.CreatePHI(steps->getType(), 2);
      b.SetInsertPoint(header->getFirstInsertionPt());
      llvm::Value *next =
          b.CreateAdd(counter, llvm::ConstantInt::get(steps->getType(), 1));
      for (llvm::BasicBlock *from : llvm::predecessors(header))
        counter->addIncoming(loop->contains(from)
                                 ? next
                                 : llvm::ConstantInt::get(steps->getType(), 0),
                             from);
      branch->setCondition(b.CreateICmp(loop->contains(branch->getSuccessor(0))
                                            ? llvm::CmpInst::ICMP_NE
                                            : llvm::CmpInst::ICMP_EQ,
                                        counter, steps->getValue()));
    }
  }
}

static bool isWgmma(const llvm::Instruction &instruction) {
  const auto *call = dyn_cast<llvm::CallInst>(&instruction);
  return call && call->isInlineAsm() &&
         cast<llvm::InlineAsm>(call->getCalledOperand())
             ->getAsmString()
             .contains("wgmma.mma_async");
}

/// The blocks whose branches decide whether a wgmma runs, traps aside: one lane
/// may head for a trap by itself, while all must agree on a wgmma.
static SmallVector<llvm::BasicBlock *> findGuards(llvm::Function &function) {
  llvm::df_iterator_default_set<llvm::BasicBlock *> returning;
  SmallPtrSet<llvm::BasicBlock *, 8> guarded;
  for (llvm::BasicBlock &exit : function)
    if (isa<llvm::ReturnInst>(exit.getTerminator()))
      for (llvm::BasicBlock *block :
           llvm::inverse_depth_first_ext(&exit, returning))
        if (llvm::any_of(*block, isWgmma))
          guarded.insert(block);
  if (guarded.empty())
    return {};

  // For the analysis, each edge to a trap goes the other way.
  SmallVector<std::tuple<llvm::Instruction *, unsigned, llvm::BasicBlock *>>
      diverted;
  for (llvm::BasicBlock *block : returning) {
    llvm::Instruction *branch = block->getTerminator();
    for (unsigned side : llvm::seq(branch->getNumSuccessors())) {
      if (returning.contains(branch->getSuccessor(side)))
        continue;
      diverted.emplace_back(branch, side, branch->getSuccessor(side));
      branch->setSuccessor(side, branch->getSuccessor(1 - side));
    }
  }
  llvm::PostDominatorTree postDominators(function);
  llvm::ReverseIDFCalculator frontier(postDominators);
  frontier.setDefiningBlocks(guarded);
  SmallVector<llvm::BasicBlock *> guards;
  frontier.calculate(guards);
  llvm::erase_if(guards,
                 [](llvm::BasicBlock *x) { return x->getUniqueSuccessor(); });
  for (auto [branch, side, trap] : diverted)
    branch->setSuccessor(side, trap);
  return guards;
}

void tile::hideBranchesRoundWgmmas(llvm::Function &function,
                                   const llvm::LoopInfo &loops) {
  for (llvm::BasicBlock *guard : findGuards(function)) {
    // A loop's last test only repeats what has run.
    const llvm::Loop *loop = loops.getLoopFor(guard);
    if (loop && loop->isLoopLatch(guard) && loop->getExitingBlock() == guard)
      continue;
    auto *branch = cast<llvm::BranchInst>(guard->getTerminator());
    llvm::IRBuilder<> b(branch);
    branch->setCondition(
        b.CreateIntrinsic(llvm::Intrinsic::nvvm_vote_all_sync,
                          {b.getInt32(~0U), branch->getCondition()}));
  }
}

/// When ptxas 13.0 to 13.5 keeps a word in a uniform register, it can take the
/// high half of `mov.b32 {low, high}, word` from the next register.
static bool unpackByShifting(StringRef line, raw_ostream &out) {
  static const llvm::Regex unpack(
      "^\tmov\\.b32 \t\\{(%rs[0-9]+|_), (%rs[0-9]+)\\}, (%r[0-9]+);$");
  SmallVector<StringRef, 4> parts;
  if (!line.starts_with("\tmov.b32 \t{") || !unpack.match(line, &parts))
    return false;
  if (parts[1] != "_")
    out << "\tcvt.u16.u32 \t" << parts[1] << ", " << parts[3] << ";\n";
  out << "\t{ .reg .b32 high; shr.u32 high, " << parts[3]
      << ", 16; cvt.u16.u32 " << parts[2] << ", high; }\n";
  return true;
}

/// To store the low byte of a 16-bit register that a float instruction wrote,
/// ptxas 13.0 can convert the float to an integer. It does not from a word.
static bool storeBytesFromWords(StringRef line, raw_ostream &out) {
  if (!line.starts_with("\tst.") || !line.contains(".b8 \t") ||
      !line.contains("%rs"))
    return false;
  SmallVector<StringRef> parts;
  line.drop_front().split(parts, "%rs");
  std::string store = parts.front().str();
  out << "\t{ .reg .b32 byte<4>;\n";
  for (auto [number, part] : llvm::enumerate(llvm::drop_begin(parts))) {
    const StringRef digits = part.take_while(llvm::isDigit);
    out << "\tcvt.u32.u16 \tbyte" << number << ", %rs" << digits << ";\n";
    store += ("byte" + Twine(number) + part.drop_front(digits.size())).str();
  }
  out << '\t' << store << "\n\t}\n";
  return true;
}

std::string tile::avoidPtxasFaults(StringRef ptx) {
  std::string result;
  llvm::raw_string_ostream out(result);
  for (const StringRef line : llvm::split(ptx.rtrim('\n'), '\n'))
    if (!unpackByShifting(line, out) && !storeBytesFromWords(line, out))
      out << line << '\n';
  return result;
}
