// Streams and events.

#include "Runtime/Stream.h"
#include "Runtime/Errors.h"

#include <bit>

using namespace tilert;

struct TileRtEventImpl {
  DeviceState &device;
  bool timed;
  cu::Event handle = nullptr;
  std::atomic<bool> recorded = false;
};

TileRtStatus tileRtStreamCreate(int device, int nonBlocking,
                                TileRtStream *stream) {
  return guard([&] {
    require(stream, "stream");
    std::unique_ptr<TileRtStreamImpl> created(
        new TileRtStreamImpl{DeviceState::get(device), nullptr, true});
    InContext(created->device)
        ->cuStreamCreate(&created->handle,
                         nonBlocking ? cu::kStreamNonBlocking : 0);
    *stream = created.release();
  });
}

TileRtStatus tileRtStreamBorrow(int device, void *handle,
                                TileRtStream *stream) {
  return guard([&] {
    require(stream, "stream");
    *stream = new TileRtStreamImpl{DeviceState::get(device),
                                   static_cast<cu::Stream>(handle)};
  });
}

std::shared_ptr<Timeline> TileRtStreamImpl::getTimeline() {
  // To another thread, this handle would mean another stream.
  if (std::bit_cast<uintptr_t>(handle) == cu::kPerThreadStream) {
    auto soFar = std::make_shared<Timeline>(device, handle);
    soFar->end();
    return soFar;
  }
  std::call_once(
      started, [&] { timeline = std::make_shared<Timeline>(device, handle); });
  return timeline;
}

void tileRtStreamDestroy(TileRtStream stream) {
  if (stream && stream->timeline.use_count() > 1)
    stream->timeline->end();
  if (stream && stream->owned)
    release(stream->device, &Driver::cuStreamDestroy_v2, stream->handle);
  delete stream;
}

void *tileRtStreamGetHandle(TileRtStream stream) {
  return stream ? stream->handle : nullptr;
}

TileRtStatus tileRtStreamSynchronize(TileRtStream stream) {
  return guard([&] {
    InContext(require(stream, "stream").device)
        ->cuStreamSynchronize(stream->handle);
  });
}

TileRtStatus tileRtStreamIsCapturing(TileRtStream stream, int *capturing) {
  return guard([&] {
    const InContext context(require(stream, "stream").device);
    require(capturing, "capturing") = findCapture(stream->handle) != nullptr;
  });
}

TileRtStatus tileRtStreamWait(TileRtStream stream, TileRtEvent event) {
  return guard([&] {
    InContext(require(stream, "stream").device)
        ->cuStreamWaitEvent(stream->handle, require(event, "event").handle, 0);
  });
}

TileRtStatus tileRtEventCreate(int device, int timed, TileRtEvent *event) {
  return guard([&] {
    require(event, "event");
    std::unique_ptr<TileRtEventImpl> created(
        new TileRtEventImpl{DeviceState::get(device), timed != 0});
    InContext(created->device)
        ->cuEventCreate(&created->handle, timed ? 0 : cu::kEventUntimed);
    *event = created.release();
  });
}

void tileRtEventDestroy(TileRtEvent event) {
  if (event)
    release(event->device, &Driver::cuEventDestroy_v2, event->handle);
  delete event;
}

TileRtStatus tileRtEventRecord(TileRtEvent event, TileRtStream stream) {
  return guard([&] {
    InContext(require(stream, "stream").device)
        ->cuEventRecord(require(event, "event").handle, stream->handle);
    event->recorded = true;
  });
}

TileRtStatus tileRtEventIsDone(TileRtEvent event, int *done) {
  return guard([&] {
    const int result = InContext(require(event, "event").device)
                           ->cuEventQuery.unchecked(event->handle);
    if (result != cu::kSuccess && result != cu::kNotReady)
      failDriverCall("cuEventQuery", result);
    require(done, "done") = result == cu::kSuccess;
  });
}

TileRtStatus tileRtEventSynchronize(TileRtEvent event) {
  return guard([&] {
    InContext(require(event, "event").device)
        ->cuEventSynchronize(event->handle);
  });
}

TileRtStatus tileRtEventGetElapsed(TileRtEvent start, TileRtEvent end,
                                   float *milliseconds) {
  return guard([&] {
    const InContext context(require(start, "start").device);
    for (const TileRtEventImpl *event : {start, &require(end, "end")}) {
      if (!event->timed)
        refuse("elapsed time needs events that were created with timing");
      if (!event->recorded)
        refuse("elapsed time needs events that have been recorded");
      context->cuEventSynchronize(event->handle);
    }
    context->cuEventElapsedTime(&require(milliseconds, "milliseconds"),
                                start->handle, end->handle);
  });
}
