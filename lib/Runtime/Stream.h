#ifndef TILE_RUNTIME_STREAM_H
#define TILE_RUNTIME_STREAM_H

#include "Runtime/Timeline.h"

#include <memory>

struct TileRtStreamImpl {
  /// The device's context must be current, and the stream not capturing.
  std::shared_ptr<tilert::Timeline> getTimeline();

  tilert::DeviceState &device;
  tilert::cu::Stream handle = nullptr;
  bool owned = false;
  /// Made when memory first needs it.
  std::once_flag started;
  std::shared_ptr<tilert::Timeline> timeline;
};

#endif // TILE_RUNTIME_STREAM_H
