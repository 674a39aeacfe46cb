#include "Runtime/Retention.h"
#include "Runtime/Errors.h"

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

using namespace tilert;

/// A blocking wait could watch only one stream.
constexpr std::chrono::milliseconds kPollInterval(1);

namespace {
struct Kept {
  std::shared_ptr<void> object;
  /// Both null if the object may go at once.
  DeviceState *device = nullptr;
  cu::Event done = nullptr;
};

class Reaper {
public:
  /// Never destroyed: the driver may call back while the process exits.
  static Reaper &get() {
    static Reaper &reaper = *new Reaper;
    return reaper;
  }

  /// The events of one `queue` pass in the order in which they are added.
  void add(const void *queue, Kept kept) {
    const std::scoped_lock lock(mutex);
    if (queues.empty())
      wake.notify_one();
    queues[queue].push_back(std::move(kept));
  }

private:
  Reaper() : thread([this] { run(); }) {
    // This comes before the driver's own handlers, which were added earlier.
    std::atexit([] { get().stop(); });
  }
  void run();
  void stop();

  std::mutex mutex;
  std::condition_variable wake;
  std::map<const void *, std::deque<Kept>> queues;
  bool isStopping = false;
  const pid_t process = getpid();
  std::thread thread;
};
} // namespace

void Reaper::run() {
  std::unique_lock lock(mutex);
  while (true) {
    wake.wait(lock, [&] { return isStopping || !queues.empty(); });
    if (wake.wait_for(lock, kPollInterval, [&] { return isStopping; }))
      return;
    // Only this thread removes anything, so launches need not wait for it.
    for (auto entry = queues.begin(); entry != queues.end();) {
      Kept &oldest = entry->second.front();
      lock.unlock();
      const bool isOver =
          !oldest.done || hasPassed(*oldest.device, oldest.done);
      if (isOver)
        oldest.object.reset();
      if (isOver && oldest.done)
        release(*oldest.device, &Driver::cuEventDestroy_v2, oldest.done);
      lock.lock();
      if (isOver)
        entry->second.pop_front();
      if (entry->second.empty())
        entry = queues.erase(entry);
      else if (!isOver)
        ++entry;
    }
  }
}

void Reaper::stop() {
  // A forked child has no such thread.
  if (getpid() != process)
    return;
  {
    const std::scoped_lock lock(mutex);
    isStopping = true;
  }
  wake.notify_one();
  thread.join();
}

void tilert::keepWithGraph(cu::Graph graph, std::shared_ptr<void> object) {
  // Started here, where a failure can be reported.
  Reaper::get();
  const auto drop = [](void *pointer) {
    const std::unique_ptr<Kept> kept(static_cast<Kept *>(pointer));
    Reaper::get().add(&Reaper::get(), std::move(*kept));
  };
  auto kept = std::make_unique<Kept>(Kept{std::move(object)});
  cu::UserObject reference = nullptr;
  getDriver().cuUserObjectCreate(&reference, kept.get(), drop, 1,
                                 cu::kUserObjectNoSync);
  std::ignore = kept.release();
  getDriver().cuGraphRetainUserObject(graph, reference, 1, cu::kUserObjectMove);
}

void tilert::keepUntilDone(const TileRtStreamImpl &stream,
                           std::shared_ptr<void> object) {
  if (const cu::Graph graph = findCapture(stream.handle))
    keepWithGraph(graph, std::move(object));
  else
    Reaper::get().add(stream.handle, {std::move(object), &stream.device,
                                      markEnd(stream.handle)});
}

TileRtStatus tileRtStreamRetain(TileRtStream stream, void *object,
                                void (*release)(void *object)) {
  return guard([&] {
    std::shared_ptr<void> owned(object, &require(release, "release"));
    const InContext context(require(stream, "stream").device);
    keepUntilDone(*stream, std::move(owned));
  });
}
