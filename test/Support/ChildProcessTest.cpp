#include "Support/ChildProcess.h"
#include "Support/Files.h"
#include "gtest/gtest.h"

#include <latch>
#include <mutex>
#include <thread>

using namespace mlir::tile;
using namespace std::chrono_literals;

TEST(RunIsolated, TriesAgainIfALockWasHeldAtTheFork) {
  std::mutex mutex;
  std::latch isHeld(1);
  const std::jthread holder([&] {
    const std::scoped_lock lock(mutex);
    isHeld.count_down();
    std::this_thread::sleep_for(300ms);
  });
  isHeld.wait();
  const MemoryFile output;
  const auto end = runIsolated(output, [&] {
    (void)writeAll(output.getDescriptor(), "once");
    const std::scoped_lock lock(mutex);
    return 7;
  });
  ASSERT_TRUE(end);
  EXPECT_EQ(end->exitStatus, 7);
  EXPECT_EQ(output.read(), "once");
}

TEST(RunIsolated, KeepsAnExceptionFromTheCaller) {
  const auto end = runIsolated(MemoryFile(), []() -> int { throw 0; });
  ASSERT_TRUE(end);
  EXPECT_EQ(end->describe(), "exit status 1");
}
