// The work of one stream, which can be waited for even once the stream is gone.

#ifndef TILE_RUNTIME_TIMELINE_H
#define TILE_RUNTIME_TIMELINE_H

#include "Runtime/Device.h"

namespace tilert {

/// The graph that `stream` is being captured into, or null. The stream's
/// context must be current.
cu::Graph findCapture(cu::Stream stream);

/// A new event that follows what `stream` holds now. The same context.
cu::Event markEnd(cu::Stream stream);

/// Whether the GPU has passed `event`, or never will because it has faulted.
bool hasPassed(DeviceState &device, cu::Event event);

/// While the stream lives, a launch costs no event: one is recorded only when
/// somebody has to wait.
class Timeline {
public:
  /// The device's context must be current, and the stream not capturing.
  Timeline(DeviceState &device, cu::Stream stream);
  Timeline(const Timeline &) = delete;
  Timeline &operator=(const Timeline &) = delete;
  ~Timeline();

  /// After this, the stream's handle may become invalid.
  void end() noexcept;
  bool hasEnded();
  bool isDone();
  cu::Graph findCapture();
  /// Makes `later`, of the current context, wait for the work so far.
  void precede(cu::Stream later);

  DeviceState &device;
  /// Unlike the stream's handle, never used again.
  unsigned long long id = 0;

private:
  std::mutex mutex;
  cu::Stream stream;
  cu::Event last = nullptr;
};

} // namespace tilert

#endif // TILE_RUNTIME_TIMELINE_H
