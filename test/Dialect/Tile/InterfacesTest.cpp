#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/Parser/Parser.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
class InterfacesTest : public testing::Test {
protected:
  InterfacesTest() {
    context.loadDialect<TileDialect>();
    builder.setInsertionPointToEnd(&block);
  }

  template <typename Op>
  static ConstantIntRanges infer(Op op,
                                 ArrayRef<IntegerValueRange> operands = {}) {
    IntegerValueRange result;
    op.inferResultRangesFromOptional(
        operands,
        [&](Value, const IntegerValueRange &range) { result = range; });
    return result.getValue();
  }

  MLIRContext context;
  Block block;
  ImplicitLocOpBuilder builder{UnknownLoc::get(&context), &context};
};
} // namespace

static bool holds(const ConstantIntRanges &range, const APInt &value) {
  return range.smin().sle(value) && value.sle(range.smax()) &&
         range.umin().ule(value) && value.ule(range.umax());
}

/// Every signed and every unsigned interval of this width.
static SmallVector<ConstantIntRanges> listRanges(unsigned width) {
  SmallVector<ConstantIntRanges> ranges;
  for (uint64_t first : llvm::seq(1U << width))
    for (uint64_t last : llvm::seq(1U << width)) {
      const APInt low(width, first), high(width, last);
      if (low.ule(high))
        ranges.push_back(ConstantIntRanges::fromUnsigned(low, high));
      if (low.sle(high))
        ranges.push_back(ConstantIntRanges::fromSigned(low, high));
    }
  return ranges;
}

TEST_F(InterfacesTest, AssumeKeepsEveryValueThatItHoldsOf) {
  for (unsigned width : {1, 4}) {
    const Value value =
        block.addArgument(builder.getIntegerType(width), builder.getLoc());
    const SmallVector<ConstantIntRanges> ranges = listRanges(width);
    for (int64_t lower : llvm::seq(-18, 19))
      for (int64_t upper : llvm::seq<int64_t>(lower, 19)) {
        auto op = AssumeOp::create(
            builder, BoundedAttr::get(&context, lower, upper), value);
        for (const ConstantIntRanges &before : ranges) {
          const ConstantIntRanges after = infer(op, IntegerValueRange(before));
          ASSERT_TRUE(after.smin().sle(after.smax()) &&
                      after.umin().ule(after.umax()));
          for (uint64_t bits : llvm::seq(1U << width)) {
            const APInt element(width, bits);
            const bool isPossible = holds(before, element) &&
                                    element.sge(lower) && element.sle(upper);
            ASSERT_TRUE(!isPossible || holds(after, element))
                << bits << " in " << lower << ".." << upper;
          }
        }
      }
  }
}

TEST_F(InterfacesTest, IotaHasExactlyItsElements) {
  for (unsigned width : {1, 4, 8})
    for (uint64_t count = 1; count <= 512; count *= 2) {
      const ConstantIntRanges range = infer(IotaOp::create(
          builder,
          RankedTensorType::get(count, builder.getIntegerType(width))));
      for (uint64_t bits : llvm::seq(1U << width))
        ASSERT_EQ(holds(range, APInt(width, bits)), bits < count)
            << bits << " in " << count << "xi" << width;
    }
}

TEST_F(InterfacesTest, AliasAnalysisSeesThroughViews) {
  const OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(R"(
    !array = !tile.tensor_view<64xf32, strides=[1]>
    tile.entry @views(%n: i32) {
      %first = tile.alloca 256 alignment = 16 : !tile.ptr<i32>
      %second = tile.alloca 256 alignment = 16 : !tile.ptr<i32>
      %aligned = tile.assume div_by<16>, %first : !tile.ptr<i32>
      %moved = tile.offset %aligned, %n : !tile.ptr<i32>, i32
      %floats = tile.ptr_to_ptr %moved : !tile.ptr<i32> -> !tile.ptr<f32>
      %array = tile.make_tensor_view %floats : !array
      %tiles = tile.make_partition_view %array : !tile.partition_view<8, !array>
      %address = tile.ptr_to_int %second : !tile.ptr<i32> -> i64
      %hidden = tile.int_to_ptr %address : i64 -> !tile.ptr<i32>
      tile.return
    })",
                                                                   &context);
  ASSERT_TRUE(module);
  auto kernel = *module.get().getOps<EntryOp>().begin();
  auto allocas = llvm::to_vector(kernel.getOps<AllocaOp>());
  const Value tiles = *kernel.getOps<MakePartitionViewOp>().begin();
  const Value hidden = *kernel.getOps<IntToPtrOp>().begin();
  AliasAnalysis analysis(kernel);
  EXPECT_FALSE(analysis.alias(tiles, allocas[0]).isNo());
  EXPECT_TRUE(analysis.alias(tiles, allocas[1]).isNo());
  EXPECT_FALSE(analysis.alias(hidden, allocas[1]).isNo());
}

TEST_F(InterfacesTest, CastsSayWhichTypesTheyJoin) {
  const Type i32 = builder.getI32Type(), f16 = builder.getF16Type(),
             tf32 = builder.getTF32Type();
  EXPECT_TRUE(BitcastOp::areCastCompatible(i32, tf32));
  EXPECT_FALSE(BitcastOp::areCastCompatible(i32, f16));
  EXPECT_TRUE(
      IToFOp::areCastCompatible(getTileType(4, i32), getTileType(4, f16)));
  EXPECT_FALSE(
      IToFOp::areCastCompatible(getTileType(4, i32), getTileType(8, f16)));
  EXPECT_FALSE(IntToPtrOp::areCastCompatible(i32, PointerType::get(f16)));
}
