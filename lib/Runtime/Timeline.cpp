#include "Runtime/Timeline.h"

#include <bit>

using namespace tilert;

/// It is never destroyed or captured.
static bool isDefault(cu::Stream stream) {
  return std::bit_cast<uintptr_t>(stream) <= cu::kLegacyStream;
}

cu::Graph tilert::findCapture(cu::Stream stream) {
  if (isDefault(stream))
    return nullptr;
  int status = 0;
  cu::Graph graph = nullptr;
  getDriver().cuStreamGetCaptureInfo_v3(stream, &status, nullptr, &graph,
                                        nullptr, nullptr, nullptr);
  return status == cu::kCaptureActive ? graph : nullptr;
}

cu::Event tilert::markEnd(cu::Stream stream) {
  const Driver &driver = getDriver();
  cu::Event event = nullptr;
  driver.cuEventCreate(&event, cu::kEventUntimed);
  if (const int result = driver.cuEventRecord.unchecked(event, stream)) {
    driver.cuEventDestroy_v2.unchecked(event);
    failDriverCall("cuEventRecord", result);
  }
  return event;
}

bool tilert::hasPassed(DeviceState &device, cu::Event event) {
  const OutsideCapture outside;
  return InContext(device)->cuEventQuery.unchecked(event) != cu::kNotReady;
}

Timeline::Timeline(DeviceState &device, cu::Stream stream)
    : device(device), stream(stream) {
  if (isDefault(stream))
    id = ~0ULL - device.ordinal;
  else
    getDriver().cuStreamGetId(stream, &id);
}

Timeline::~Timeline() {
  if (last)
    release(device, &Driver::cuEventDestroy_v2, last);
}

void Timeline::end() noexcept {
  try {
    const std::scoped_lock lock(mutex);
    const InContext context(device);
    // An event would become part of the graph.
    if (!isDefault(stream) && !tilert::findCapture(stream))
      last = markEnd(stream);
  } catch (...) { // NOLINT(bugprone-empty-catch): the context has faulted.
  }
}

bool Timeline::hasEnded() {
  const std::scoped_lock lock(mutex);
  return last != nullptr;
}

bool Timeline::isDone() { return hasEnded() && hasPassed(device, last); }

cu::Graph Timeline::findCapture() {
  const std::scoped_lock lock(mutex);
  const InContext context(device);
  return last ? nullptr : tilert::findCapture(stream);
}

void Timeline::precede(cu::Stream later) {
  const std::scoped_lock lock(mutex);
  const cu::Event event = last ? last : (InContext(device), markEnd(stream));
  const int result = getDriver().cuStreamWaitEvent.unchecked(later, event, 0);
  if (!last)
    release(device, &Driver::cuEventDestroy_v2, event);
  if (result != cu::kSuccess)
    failDriverCall("cuStreamWaitEvent", result);
}
