#ifndef TILE_RUNTIME_STREAM_H
#define TILE_RUNTIME_STREAM_H

#include "Runtime/Device.h"

struct TileRtStreamImpl {
  tilert::DeviceState &device;
  tilert::cu::Stream handle = nullptr;
  bool owned = false;
};

#endif // TILE_RUNTIME_STREAM_H
