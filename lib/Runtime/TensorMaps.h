// Builds the TMA descriptors of a kernel in the native convention.

#ifndef TILE_RUNTIME_TENSORMAPS_H
#define TILE_RUNTIME_TENSORMAPS_H

#include "Runtime/Module.h"

namespace tilert {

/// Sizes and strides are unsigned, as in `tile.make_tensor_view`.
int64_t readInteger(const TileRtArgument &argument);

/// Writes the address of each of the kernel's tensor maps to `maps`. They are
/// valid until this thread's next call. `arguments` have been checked against
/// the kernel's parameters, and the kernel's context is current.
void getTensorMaps(const TileRtKernelImpl &kernel,
                   const TileRtArgument *arguments, void **maps);

} // namespace tilert

#endif // TILE_RUNTIME_TENSORMAPS_H
