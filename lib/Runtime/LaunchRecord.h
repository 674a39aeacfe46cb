// What a launcher must know of Tile's kernels. The compiler stores it in the
// cubin as the contents of a global, which survives PTX and any ptxas.
//
// In the encoding of Encoding.h:
//
//   record:     version, list of kernels
//   kernel:     name, threads, dynamicSharedBytes, cooperative, persistent,
//               list of parameters, list of tensor maps, clusterBlocks,
//               usesPdl, maxBlocks, list of checks
//   parameter:  type, pointee, bytes, written
//   tensor map: elementType, swizzleBytes, base, lists box, sizes and strides
//   check:      message, list of tests
//   test:       parameter, mask, wanted
//
// Version 3 lacks the checks, and is written where no kernel has any. Version 2
// also lacks maxBlocks and the last field of a parameter, so any
// parameter may be written. Its kernels give TMA only sizes below 2^31.

#ifndef TILE_RUNTIME_LAUNCHRECORD_H
#define TILE_RUNTIME_LAUNCHRECORD_H

#include "tile-c/Runtime.h"

#include <string>
#include <string_view>
#include <vector>

namespace tilert {

constexpr std::string_view kLaunchRecordSymbol = "__tile_launch_record";
/// A global that tensor maps may start at, to reach any array by an offset.
constexpr std::string_view kAnchorSymbol = "__tile_anchor";
constexpr int64_t kAnchorBase = -1;
constexpr size_t kMaxTensorMapRank = 5;

struct ParameterRecord {
  /// Each a TileRtType.
  int64_t type = TILE_RT_TYPE_UNKNOWN, pointee = TILE_RT_TYPE_UNKNOWN;
  int64_t bytes = 0;
  /// From version 3. 0 if the kernel never writes through this parameter.
  int64_t written = 1;
};

/// Axes run innermost first. In `sizes` and `strides`, v >= 0 is a constant and
/// v < 0 is the value of parameter -v-1.
struct TensorMapRecord {
  /// A CUtensorMapDataType.
  int64_t elementType = 0;
  int64_t swizzleBytes = 0;
  /// The parameter that holds the address. From version 3, also kAnchorBase.
  int64_t base = 0;
  std::vector<int64_t> box, sizes;
  /// In elements, without the innermost axis.
  std::vector<int64_t> strides;

  /// 0 for an element type that is not whole bytes, or unknown.
  int64_t getElementBytes() const;
};

/// Whether the bits of a parameter under `mask` are `wanted`, which is a
/// constant or a parameter as in a tensor map.
struct TestRecord {
  int64_t parameter = 0, mask = 0, wanted = 0;
};

/// An assertion on the arguments that the kernel could only trap on. One of its
/// tests must pass.
struct CheckRecord {
  std::string message;
  std::vector<TestRecord> tests;
};

/// After `parameters` the kernel takes each tensor map and then, if it is
/// persistent, the three sides of the logical grid as i32.
struct KernelRecord {
  std::string name;
  int64_t threads = 0;
  int64_t dynamicSharedBytes = 0;
  /// 0 or 1.
  int64_t cooperative = 0;
  /// If not 0, so many blocks run each tile block: one, or a whole cluster.
  int64_t persistent = 0;
  std::vector<ParameterRecord> parameters;
  std::vector<TensorMapRecord> tensorMaps;
  /// The blocks in a cluster, along x. Unless the kernel is
  /// persistent, each block of the launch is such a cluster.
  int64_t clusterBlocks = 1;
  /// 1 if the kernel waits for the one before it by itself.
  int64_t usesPdl = 0;
  /// From version 3. The largest grid whose allocas fit; 0 if any grid's do.
  int64_t maxBlocks = 0;
  /// From version 4.
  std::vector<CheckRecord> checks;
  /// Of the record that this was read from.
  int64_t version = 0;

  /// The size of each parameter in the cubin, the launcher's own included.
  std::vector<size_t> getAllParameterBytes() const;
  /// Why no launcher could follow this record, or null.
  const char *findFault() const;
};

std::string encodeLaunchRecord(std::vector<KernelRecord> kernels);
/// Throws unless the record is whole, of a known version and free of faults.
std::vector<KernelRecord> decodeLaunchRecord(std::string_view bytes);

} // namespace tilert

#endif // TILE_RUNTIME_LAUNCHRECORD_H
