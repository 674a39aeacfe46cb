// What the search learns from the spills that ptxas reports.

#include "Schedule/Search.h"
#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Compiler/Registration.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace mlir::tile_gpu;

constexpr StringLiteral kMatmul = R"(
  !matrix = !tile.tensor_view<4096x4096xf16, strides=[4096, 1]>
  !left = !tile.partition_view<32x64, !matrix>
  !right = !tile.partition_view<64x128, !matrix>
  !sums = !tile.partition_view<32x128, !matrix>
  !sum = tensor<32x128xf32>
  tile.entry @matmul(%in: !tile.ptr<f16>, %n: i32) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %zeros = arith.constant dense<0.0> : !sum
    %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
    %matrix = tile.make_tensor_view %aligned : !matrix
    %left = tile.make_partition_view %matrix : !left
    %right = tile.make_partition_view %matrix : !right
    %sums = tile.make_partition_view %matrix : !sums
    %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
      %a, %t0 = tile.load_view_tko weak %left[%zero, %i] : !left[i32, i32] -> tensor<32x64xf16>
      %b, %t1 = tile.load_view_tko weak %right[%i, %zero] : !right[i32, i32] -> tensor<64x128xf16>
      %next = tile.mmaf %a, %b, %acc : tensor<32x64xf16>, tensor<64x128xf16>, !sum
      scf.yield %next : !sum
    }
    %half = arith.truncf %last : !sum to tensor<32x128xf16>
    tile.store_view_tko weak %half, %sums[%zero, %zero] : tensor<32x128xf16>, !sums[i32, i32]
    tile.return
  })";

constexpr int64_t kSpillBytes = 2000;

namespace {
class SpillsTest : public testing::Test {
protected:
  void SetUp() override {
    DialectRegistry registry;
    tile::registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.loadAllAvailableDialects();
    module = tile::loadModule({kMatmul, "matmul.mlir"}, context);
    ASSERT_TRUE(module);
    target.recordOn(*module);
  }

  SmallVector<Candidate, 0> search(ArrayRef<Candidate> assembled) {
    tile::EntryOp kernel = *module->getOps<tile::EntryOp>().begin();
    Trials trials(
        &context, target,
        /*mergesReductions=*/true, [](tile::Stage, OpPassManager &) {},
        results);
    return searchSchedules(kernel, trials, {{.warps = 1}}, assembled);
  }

  /// The first of `ranking` whose operands are, or are not, swapped.
  static Candidate getBest(ArrayRef<Candidate> ranking, bool swapped) {
    const Candidate *best = llvm::find_if(ranking, [&](const Candidate &each) {
      return each.used.swapped.empty() != swapped;
    });
    EXPECT_NE(best, ranking.end());
    return best == ranking.end() ? Candidate() : *best;
  }

  /// Whether a spill of the best schedule of one kind is expected of any other
  /// schedule of a kind.
  bool carriesOver(bool fromSwapped, bool toSwapped) {
    Candidate seen = getBest(search({}), fromSwapped);
    seen.spillBytes = kSpillBytes;
    return llvm::any_of(search(seen), [&](const Candidate &each) {
      return each.used != seen.used && each.used.swapped.empty() != toSwapped &&
             each.spills();
    });
  }

  const tile::Target target{*tile::Architecture::find("sm_90a")};
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  TrialResults results;
};
} // namespace

TEST_F(SpillsTest, AWinnerThatSpillsGivesWay) {
  Candidate seen = search({}).front();
  ASSERT_FALSE(seen.spills());
  seen.spillBytes = kSpillBytes;
  EXPECT_NE(search(seen).front().used, seen.used);
}

TEST_F(SpillsTest, OtherSchedulesNeedMoreRegistersToo) {
  EXPECT_TRUE(carriesOver(/*fromSwapped=*/false, /*toSwapped=*/false));
  EXPECT_TRUE(carriesOver(/*fromSwapped=*/false, /*toSwapped=*/true));
  EXPECT_TRUE(carriesOver(/*fromSwapped=*/true, /*toSwapped=*/true));
}

TEST_F(SpillsTest, ASwapSaysNothingOfTheKernelAsWritten) {
  EXPECT_FALSE(carriesOver(/*fromSwapped=*/true, /*toSwapped=*/false));
}

TEST_F(SpillsTest, AReshapedKernelIsFavouredOnlyIfItFits) {
  auto favoursSwap = [](ArrayRef<Candidate> ranking, bool spills) {
    return llvm::any_of(ranking, [&](const Candidate &each) {
      return !each.used.swapped.empty() && each.spills() == spills &&
             each.discount < 1;
    });
  };
  SmallVector<Candidate, 0> ranking = search({});
  EXPECT_TRUE(favoursSwap(ranking, /*spills=*/false));
  for (Candidate &each : ranking)
    each.spillBytes = kSpillBytes;
  EXPECT_FALSE(favoursSwap(search(ranking), /*spills=*/true));
}
