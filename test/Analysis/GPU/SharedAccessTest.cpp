// Accesses to shared memory against a model of its 32 banks.

#include "Analysis/GPU/SharedAccess.h"
#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "gtest/gtest.h"
#include <map>
#include <set>

using namespace mlir;
using namespace mlir::tile_gpu;
using Kind = SharedAccess::Kind;
using fragments::WarpSplit;

static int64_t getBytesPerAddress(const SharedAccess &access, int64_t bytes) {
  return access.kind == Kind::Vector ? bytes * access.registers.getNumInputs()
                                     : 16;
}

/// The most words that one bank must serve in a pass, which takes as many lanes
/// as 128 bytes allow.
static size_t countWays(const SharedAccess &access, const LinearMap &offsets,
                        int64_t bytes) {
  const int64_t each = std::max<int64_t>(getBytesPerAddress(access, bytes), 4);
  std::map<int64_t, std::set<int64_t>> banks;
  size_t ways = 0;
  for (Bits lane = 0; lane < 128 / each; ++lane) {
    const int64_t first = offsets(access.addressLanes(lane)) / 4;
    for (int64_t word = first; word < first + each / 4; ++word) {
      banks[word % 32].insert(word);
      ways = std::max(ways, banks[word % 32].size());
    }
  }
  return ways;
}

/// Checks that an instruction gives each register of each lane its element.
static void expectRightElements(const SharedAccess &access,
                                const Layout &layout, const LinearMap &offsets,
                                int64_t bytes) {
  auto addressOf = [&](Bits lane) {
    return offsets(access.addressLanes(lane));
  };
  for (Bits lane = 0; lane < 32; ++lane) {
    ASSERT_EQ(addressOf(lane) % getBytesPerAddress(access, bytes), 0);
    for (Bits reg = 0; reg < access.registers.getNumInputs(); ++reg) {
      const Bits firstRow = reg * bytes / 4 * 8;
      int64_t moved = addressOf(lane) + reg * bytes;
      if (access.kind == Kind::Matrix)
        moved = addressOf(firstRow + lane / 4) + lane % 4 * int64_t{4} +
                reg * bytes % 4;
      else if (access.kind == Kind::TransposedMatrix)
        moved = addressOf(firstRow + lane % 4 * 2 + reg * bytes / 2 % 2) +
                lane / 4 * int64_t{2} + reg * bytes % 2;
      ASSERT_EQ(moved, offsets(layout.lane(lane) ^ access.registers(reg)));
    }
  }
}

/// The worse conflict of an exchange's two sides, after checking both.
static size_t checkExchange(const Layout &from, const Layout &to,
                            const IndexSpace &space, int64_t bytes,
                            bool hasMatrixStore) {
  const LinearMap offsets =
      chooseExchangeLayout(from, to, bytes, hasMatrixStore);
  std::set<Bits> places;
  for (Bits index = 0; index <= space.getMask(); ++index)
    places.insert(offsets(index) / bytes);
  EXPECT_EQ(places.size(), space.getMask() + 1);
  EXPECT_EQ(*places.rbegin(), space.getMask());

  const SharedAccess write =
      SharedAccess::choose(from, offsets, bytes, hasMatrixStore);
  const SharedAccess read = SharedAccess::choose(to, offsets, bytes, true);
  EXPECT_TRUE(hasMatrixStore || write.kind == Kind::Vector);
  expectRightElements(write, from, offsets, bytes);
  expectRightElements(read, to, offsets, bytes);
  return std::max(countWays(write, offsets, bytes),
                  countWays(read, offsets, bytes));
}

TEST(Exchange, MovesEveryElementBetweenAnyTwoLayouts) {
  for (int64_t rows : {16, 64}) {
    const IndexSpace space({rows, 8});
    const Layout acc = fragments::accumulator({rows, 8}, 2, WarpSplit::Square);
    const Layout layouts[] = {
        acc, Layout::blocked(space, 0, 8, 2), Layout::blocked(space, 1, 1, 2),
        Layout::blocked(space, 1, 4, 2),
        Layout::fromThreads(space, {0, 4, 0, 1, 16}, {0})};
    for (const Layout &from : layouts)
      for (const Layout &to : layouts)
        for (int64_t bytes : {1, 2, 4, 8})
          checkExchange(from, to, space, bytes, bytes != 4);
  }
}

TEST(Exchange, FromAccumulatorToRowsHasNoConflict) {
  for (int64_t columns : {32, 128}) {
    const IndexSpace space({64, columns});
    for (WarpSplit split : {WarpSplit::Groups, WarpSplit::Square})
      for (int64_t bytes : {2, 4})
        for (bool hasMatrixStore : {false, true})
          EXPECT_EQ(
              checkExchange(fragments::accumulator({64, columns}, 4, split),
                            Layout::blocked(space, 1, 16 / bytes, 4), space,
                            bytes, hasMatrixStore),
              1U)
              << columns << " columns of " << bytes << " bytes";
  }
}

TEST(Exchange, TransposeHasNoConflict) {
  for (int64_t rows : {32, 64, 128}) {
    const IndexSpace space({rows, 64});
    for (int64_t bytes : {1, 2, 4, 8})
      EXPECT_EQ(checkExchange(Layout::blocked(space, 1, 16 / bytes, 4),
                              Layout::blocked(space, 0, 16 / bytes, 4), space,
                              bytes, true),
                1U)
          << rows << " rows of " << bytes << " bytes";
  }
}

TEST(SharedAccess, FragmentsComeFromPanelsByLdmatrix) {
  const Layout acc = fragments::accumulator({64, 64}, 4, WarpSplit::Square);
  for (int64_t depth : {16, 32, 64}) {
    for (int64_t inner : {0, 1}) {
      const Layout lhs = fragments::lhs({64, depth}, 2, {64, 64}, acc);
      const LinearMap offsets = Panels({64, depth}, inner, 2).offsets;
      const SharedAccess access = SharedAccess::choose(lhs, offsets, 2, true);
      EXPECT_EQ(access.kind,
                inner == 1 ? Kind::Matrix : Kind::TransposedMatrix);
      EXPECT_EQ(access.registers.getNumInputs(), 8U);
      EXPECT_EQ(countWays(access, offsets, 2), 1U);
      expectRightElements(access, lhs, offsets, 2);
    }
  }
}

TEST(SharedAccess, TransposesBytesOnlyInPairs) {
  const IndexSpace space({16, 128});
  const LinearMap offsets = Panels({16, 128}, 1, 1).offsets;
  const Layout pairs = Layout::fromThreads(space, {256, 512, 2, 4, 8}, {});
  const SharedAccess access = SharedAccess::choose(pairs, offsets, 1, true);
  EXPECT_EQ(access.kind, Kind::TransposedMatrix);
  EXPECT_EQ(access.registers.getNumInputs(), 16U);
  EXPECT_EQ(countWays(access, offsets, 1), 1U);
  expectRightElements(access, pairs, offsets, 1);

  const Layout apart = Layout::fromThreads(space, {256, 512, 1, 2, 4}, {});
  EXPECT_EQ(SharedAccess::choose(apart, offsets, 1, true).kind, Kind::Vector);
}

TEST(SharedAccess, CountsTheConflictsOfAColumn) {
  const IndexSpace space({32, 32});
  const LinearMap offsets = getDenseOffsets(10, 4);
  const Layout columns = Layout::blocked(space, 0, 1, 32);
  const SharedAccess access = SharedAccess::choose(columns, offsets, 4, false);
  EXPECT_EQ(countWays(access, offsets, 4), 32U);
  EXPECT_EQ(access.passes, 32);
}

TEST(SharedAccess, KeepsRoundsApart) {
  const Layout layout = Layout::blocked(IndexSpace({1024}), 0, 8, 1);
  const LinearMap offsets = getDenseOffsets(10, 2);
  EXPECT_EQ(SharedAccess::choose(layout, offsets, 2, true).registers.bases,
            BitList({1, 2, 4}));
  EXPECT_EQ(SharedAccess::choose(layout, offsets, 2, true, /*apart=*/4)
                .registers.bases,
            BitList({1, 2}));
}
