// The layout algebra against plain arithmetic on coordinates.

#include "TileDialect/Dialect/TileGPU/Layout.h"
#include "gtest/gtest.h"
#include <set>

using namespace mlir;
using namespace mlir::tile_gpu;
using Shape = SmallVector<int64_t>;

static Shape toCoordinates(int64_t index, const Shape &shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    coordinates[axis] = index % shape[axis];
  return coordinates;
}

static int64_t countElements(const Shape &shape) {
  int64_t count = 1;
  for (int64_t side : shape)
    count *= side;
  return count;
}

static SmallVector<Shape> getSmallShapes() {
  SmallVector<Shape> shapes;
  for (int64_t a : {1, 2, 16})
    for (int64_t b : {1, 4, 8})
      for (int64_t c : {1, 2, 32})
        shapes.push_back({a, b, c});
  return shapes;
}

/// The indices that some threads hold, each as often as it is held.
static std::multiset<Bits> getHeld(const Layout &layout, Bits firstThread,
                                   Bits numThreads) {
  std::multiset<Bits> held;
  for (Bits thread = firstThread; thread < firstThread + numThreads; ++thread)
    for (Bits reg = 0; reg < layout.reg.getNumInputs(); ++reg)
      held.insert(layout.reg(reg) ^ layout.lane(thread % 32) ^
                  layout.warp(thread / 32));
  return held;
}

static void expectEvenCover(const Layout &layout, const Shape &shape) {
  std::multiset<Bits> held = getHeld(layout, 0, 32 * layout.getNumWarps());
  int64_t count = countElements(shape);
  for (Bits index = 0; index < count; ++index)
    ASSERT_EQ(held.count(index) * count, held.size());
  EXPECT_TRUE(layout.covers(IndexSpace(shape)));
}

TEST(LinearMap, EveryMapOfThreeBits) {
  const LinearMap next{{5, 1, 6}};
  for (Bits code = 0; code < 512; ++code) {
    const LinearMap map{{code % 8, code / 8 % 8, code / 64}};
    std::set<Bits> image;
    Bits mask = 0;
    for (Bits x = 0; x < 8; ++x) {
      ASSERT_EQ(map(x), (x % 2 * map.bases[0]) ^ (x / 2 % 2 * map.bases[1]) ^
                            (x / 4 * map.bases[2]));
      ASSERT_EQ(map.then(next)(x), next(map(x)));
      ASSERT_EQ(map(x & map.getIgnoredInputs()), 0U);
      image.insert(map(x));
      mask |= map(x);
    }
    ASSERT_EQ(image.size(), 1U << map.getRank());
    ASSERT_EQ(map.getOutputMask(), mask);
  }
}

TEST(LinearMap, InvertsEveryPermutation) {
  LinearMap map = LinearMap::identity(4);
  do {
    for (Bits x = 0; x < 16; ++x)
      ASSERT_EQ(map.invert()(map(x)), x);
  } while (std::ranges::next_permutation(map.bases).found);
}

TEST(LinearMap, CompressNumbersTheSubsetsOfItsMask) {
  for (Bits mask = 0; mask < 32; ++mask) {
    const LinearMap map = LinearMap::compress(mask, 5);
    Bits number = 0;
    for (Bits x = 0; x < 32; ++x) {
      ASSERT_EQ(map.getPreimage(map(x)), x & mask);
      if ((x & mask) == x)
        ASSERT_EQ(map(x), number++);
    }
  }
}

TEST(IndexSpace, MapsFollowCoordinates) {
  for (const Shape &shape : getSmallShapes()) {
    const IndexSpace space(shape);
    const Shape narrow = {1, shape[1], 2};
    const Shape rotated = {shape[2], shape[0], shape[1]};
    for (Bits index = 0; index < countElements(shape); ++index) {
      Shape at = toCoordinates(index, shape);
      ASSERT_EQ(space.getCoordinate(index, 1), at[1]);
      ASSERT_EQ(toCoordinates(space.wrapTo(narrow)(index), narrow),
                Shape({0, at[1], at[2] % 2}));
      ASSERT_EQ(space.drop(1)(index), at[0] * shape[2] + at[2]);
      at = toCoordinates(index, rotated);
      ASSERT_EQ(toCoordinates(space.unpermute({2, 0, 1})(index), shape),
                Shape({at[1], at[2], at[0]}));
    }
  }
}

TEST(Layout, BlockedHoldsEveryElementEquallyOften) {
  for (const Shape &shape : getSmallShapes())
    for (int64_t axis : {0, 2})
      for (int64_t warps : {1, 4})
        expectEvenCover(Layout::blocked(IndexSpace(shape), axis, 4, warps),
                        shape);
}

TEST(Layout, BlockedLanesHoldNeighbouringRuns) {
  const IndexSpace space({8, 512});
  const Layout layout = Layout::blocked(space, 1, 8, 4);
  EXPECT_EQ(layout.getRunLength(space, 1), 8);
  for (Bits lane = 0; lane < 32; ++lane)
    EXPECT_EQ(layout.lane(lane), 8 * lane);
}

TEST(Layout, MapGivesEachThreadTheImagesOfItsElements) {
  for (const Shape &shape : getSmallShapes()) {
    const IndexSpace space(shape);
    const Layout layout = Layout::blocked(space, 2, 2, 2);
    const LinearMap drop = space.drop(1);
    for (Bits thread = 0; thread < 64; thread += 7) {
      std::set<Bits> images;
      for (Bits index : getHeld(layout, thread, 1))
        images.insert(drop(index));
      ASSERT_TRUE(
          std::ranges::equal(getHeld(layout.map(drop), thread, 1), images));
    }
  }
}

TEST(Layout, CoversNeedsEachBitOnce) {
  const IndexSpace space({64});
  const LinearMap lanes = LinearMap::identity(5);
  EXPECT_TRUE((Layout{{{32}}, lanes, {{0}}}.covers(space)));
  EXPECT_FALSE((Layout{{}, lanes, {{0}}}.covers(space)));
  EXPECT_FALSE((Layout{{{32}}, lanes, {{32}}}.covers(space)));
  EXPECT_FALSE((Layout{{{16, 32}}, LinearMap::identity(4), {}}.covers(space)));
}

// The formulas are those of the PTX ISA for mma.m16n8k16 and wgmma.
TEST(Fragments, MatchTheInstructions) {
  using fragments::WarpSplit;
  const Layout acc = fragments::accumulator({16, 8}, 1, WarpSplit::Rows);
  const Layout lhs = fragments::lhs({16, 16}, 2, {16, 8}, acc);
  const Layout rhs = fragments::rhs({16, 8}, 2, {16, 8}, acc);
  const Layout group = fragments::accumulator({64, 8}, 4, WarpSplit::Groups);
  for (Bits thread = 0; thread < 128; ++thread) {
    const Bits lane = thread % 32;
    const Bits row = lane / 4;
    const Bits pair = lane % 4 * 2;
    for (Bits i = 0; i < 2; ++i) {
      for (Bits far : {0U, 8U}) {
        EXPECT_TRUE(getHeld(acc, lane, 1).contains((row + far) * 8 + pair + i));
        EXPECT_TRUE(
            getHeld(lhs, lane, 1).contains((row + far) * 16 + pair + i + 8));
        EXPECT_TRUE(getHeld(rhs, lane, 1).contains((pair + i + far) * 8 + row));
        EXPECT_TRUE(
            getHeld(group, thread, 1)
                .contains((thread / 32 * 16 + row + far) * 8 + pair + i));
      }
    }
  }
}

static void expectOperandsAtHand(const Shape &shape, const Layout &acc) {
  constexpr int64_t kDepth = 16;
  const int64_t rows = shape[1];
  const int64_t columns = shape[2];
  const Layout lhs = fragments::lhs({shape[0], rows, kDepth}, 2, shape, acc);
  const Layout rhs = fragments::rhs({shape[0], kDepth, columns}, 2, shape, acc);
  for (Bits warp = 0; warp < acc.getNumWarps(); ++warp) {
    const std::multiset<Bits> left = getHeld(lhs, 32 * warp, 32);
    const std::multiset<Bits> right = getHeld(rhs, 32 * warp, 32);
    for (Bits index : getHeld(acc, 32 * warp, 32)) {
      const Shape at = toCoordinates(index, shape);
      const int64_t k = (at[1] + at[2]) % kDepth;
      ASSERT_TRUE(left.contains((at[0] * rows + at[1]) * kDepth + k));
      ASSERT_TRUE(right.contains((at[0] * kDepth + k) * columns + at[2]));
    }
  }
}

TEST(Fragments, EachWarpHoldsTheOperandsOfItsSums) {
  using enum fragments::WarpSplit;
  for (const Shape &shape : {Shape{1, 64, 8}, {2, 64, 16}, {1, 128, 32}}) {
    for (int64_t warps : {4, 16}) {
      for (auto split : {Groups, Rows, Square}) {
        const Layout acc = fragments::accumulator(shape, warps, split);
        expectEvenCover(acc, shape);
        expectOperandsAtHand(shape, acc);
      }
    }
  }
}
