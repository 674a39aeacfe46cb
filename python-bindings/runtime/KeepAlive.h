// Keeps Python's objects alive for the GPU.

#ifndef TILE_PYTHON_KEEPALIVE_H
#define TILE_PYTHON_KEEPALIVE_H

#include "Objects.h"

namespace tilert::python {

/// Until the work now in `stream` is done, or as long as the graph that
/// captures it. `objects` is destroyed with the GIL held.
void keepAlive(const Stream &stream, std::shared_ptr<void> objects);

} // namespace tilert::python

#endif // TILE_PYTHON_KEEPALIVE_H
