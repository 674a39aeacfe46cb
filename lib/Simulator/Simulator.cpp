// Plays the part of the driver and of the launcher.

#include "Simulator/Simulator.h"
#include "Runtime/LaunchRecord.h"
#include "Simulator/Jit.h"
#include "Simulator/Machine/Grid.h"
#include "Simulator/Machine/TensorMap.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Support/Target.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::sim;

// The simulated device has an H100's multiprocessors.
static constexpr uint64_t kMultiprocessors = 132, kBlocksPerSM = 32,
                          kThreadsPerSM = 2048;
static constexpr int64_t kMaxClusterBlocks = 8;
static constexpr uint32_t kMaxRegistersPerThread = 255, kRegisterUnit = 8;
static constexpr std::array<uint32_t, 3> kMaxGrid = {INT32_MAX, 65535, 65535};
/// What the machine's own functions may need below the kernel's frame. The odd
/// part spreads the stacks over the sets of the host's cache.
static constexpr size_t kMachineStackBytes = 65536 + 320;
/// A persistent block gets about this many logical blocks.
static constexpr uint64_t kTilesPerPersistentBlock = 3;

static int64_t getInteger(Operation *op, StringRef name, int64_t fallback) {
  auto value = op->getAttrOfType<IntegerAttr>(name);
  return value ? value.getInt() : fallback;
}

static InFlightDiagnostic reportAt(Operation *op) {
  return emitError(getSourceLocation(op->getLoc()));
}

static uint64_t countBlocks(std::array<uint32_t, 3> grid) {
  return uint64_t{grid[0]} * grid[1] * grid[2];
}

/// The first side of a block or a cluster, if that is all it has.
static std::optional<uint32_t> getLength(DenseI32ArrayAttr shape,
                                         int64_t limit) {
  if (!shape || shape.empty() || shape[0] < 1 || shape[0] > limit ||
      llvm::any_of(shape.asArrayRef().drop_front(),
                   [](int32_t size) { return size != 1; }))
    return std::nullopt;
  return shape[0];
}

static LogicalResult setCluster(LLVM::LLVMFuncOp kernel, Launch &launch) {
  auto shape = kernel->getAttrOfType<DenseI32ArrayAttr>("nvvm.cluster_dim");
  if (!shape)
    return success();
  std::optional<uint32_t> blocks = getLength(shape, kMaxClusterBlocks);
  if (!blocks)
    return reportAt(kernel) << "'nvvm.cluster_dim' must give 1 to "
                            << kMaxClusterBlocks << " blocks, all along x";
  launch.clusterBlocks = *blocks;
  if (kernel->hasAttr("nvvm.blocksareclusters"))
    launch.grid[0] = llvm::SaturatingMultiply(launch.grid[0], *blocks);
  else if (!kernel->hasAttr("tile.persistent") && launch.grid[0] % *blocks)
    return reportAt(kernel) << "clusters of " << *blocks
                            << " do not divide a grid of " << launch.grid[0];
  return success();
}

static LogicalResult setResources(LLVM::LLVMFuncOp kernel,
                                  const HostModule &host, Launch &launch) {
  FailureOr<Target> target = Target::of(kernel);
  if (failed(target))
    return failure();
  std::optional<uint32_t> length =
      getLength(kernel->getAttrOfType<DenseI32ArrayAttr>("nvvm.reqntid"),
                kMaxWarps * kWarpSize);
  if (!length)
    return reportAt(kernel) << "'nvvm.reqntid' must give 1 to "
                            << kMaxWarps * kWarpSize << " threads, all along x";
  launch.threadsPerBlock = *length;

  launch.sharedBytes = host.staticSharedBytes
                           ? host.staticSharedBytes
                           : getInteger(kernel, "tile.shared_bytes", 0);
  if (std::cmp_greater(launch.sharedBytes, target->getMaxSharedBytesPerBlock()))
    return reportAt(kernel) << "the kernel needs " << launch.sharedBytes
                            << " bytes of shared memory, but a block has "
                            << target->getMaxSharedBytesPerBlock();

  // A kernel with setmaxnreg starts with all the registers its bounds allow.
  uint64_t threads = llvm::alignTo(launch.threadsPerBlock, kWarpSize);
  uint64_t share = kRegistersPerSM / threads /
                   std::max<int64_t>(1, getInteger(kernel, "nvvm.minctasm", 1));
  launch.registersPerThread = std::min<uint64_t>(
      llvm::alignDown(share, kRegisterUnit),
      getInteger(kernel, "nvvm.maxnreg", kMaxRegistersPerThread));

  launch.residentBlocks =
      kMultiprocessors * std::min({kBlocksPerSM, kThreadsPerSM / threads,
                                   target->getSharedBytesPerSM() /
                                       (launch.sharedBytes + kSharedBase)});
  return success();
}

/// Builds what the driver would from one entry of `tile.tensor_maps`.
static std::optional<TensorMap> encodeMap(Attribute entry, uint64_t anchor,
                                          Launch &launch) {
  ArrayRef<uint64_t> parameters = launch.parameters;
  auto fields = dyn_cast<DictionaryAttr>(entry);
  if (!fields)
    return std::nullopt;
  auto type = fields.getAs<IntegerAttr>("element_type");
  auto swizzleBytes = fields.getAs<IntegerAttr>("swizzle_bytes");
  auto base = fields.getAs<IntegerAttr>("base");
  auto box = fields.getAs<DenseI64ArrayAttr>("box");
  auto sizes = fields.getAs<DenseI64ArrayAttr>("sizes");
  auto strides = fields.getAs<DenseI64ArrayAttr>("strides");
  if (!type || !swizzleBytes || !base || !box || !sizes || !strides ||
      box.size() > TensorMap::kMaxRank || sizes.size() != box.size() ||
      strides.size() + 1 != box.size() ||
      !llvm::is_contained({0, 32, 64, 128}, swizzleBytes.getInt()))
    return std::nullopt;

  bool isValid = true;
  auto getParameter = [&](uint64_t index) {
    isValid &= index < parameters.size();
    return isValid ? parameters[index] : 0;
  };
  auto evaluate = [&](int64_t value) {
    return value < 0 ? getParameter(~value) : static_cast<uint64_t>(value);
  };
  // The driver numbers f64, bf16 and f32.ftz as 8, 9 and 10; PTX as 9, 10
  // and 8.
  TensorMap map{};
  int64_t code = type.getInt();
  map.elementType = code == 8 || code == 9 ? code + 1 : code == 10 ? 8 : code;
  const bool isWindow = base.getInt() == tilert::kAnchorBase;
  map.globalAddress = isWindow ? anchor : getParameter(base.getInt());
  map.rankLessOne = strides.size();
  if (swizzleBytes.getInt())
    map.swizzleMode = llvm::Log2_64(swizzleBytes.getInt() / kChunkBytes);
  for (int64_t axis = 0; axis < box.size(); ++axis) {
    // The runtime gives an empty array an address that is valid.
    static std::byte spare;
    if (evaluate(sizes[axis]) == 0 && !isWindow)
      map.globalAddress = launch.memory.add(
          {{&spare, 1}, "an empty array", /*writable=*/false});
    map.boxSizes[axis] = box[axis];
    map.elementStrides[axis] = 1;
    map.globalSizes[axis] =
        std::clamp<uint64_t>(evaluate(sizes[axis]), 1, UINT32_MAX);
    if (axis)
      map.globalStrides[axis - 1] = llvm::SaturatingMultiply(
          evaluate(strides[axis - 1]), map.getElementBytes());
  }
  return isValid ? std::optional(map) : std::nullopt;
}

/// `maps` receives the bytes that the tensor-map parameters point at.
static LogicalResult setParameters(LLVM::LLVMFuncOp kernel,
                                   ArrayRef<Argument> arguments,
                                   uint64_t anchor, Launch &launch,
                                   std::vector<TensorMap> &maps) {
  auto mapEntries = kernel->getAttrOfType<ArrayAttr>("tile.tensor_maps");
  bool isPersistent = kernel->hasAttr("tile.persistent");
  int64_t expected = static_cast<int64_t>(kernel.getNumArguments()) -
                     (mapEntries ? std::ssize(mapEntries) : 0) -
                     (isPersistent ? std::ssize(launch.grid) : 0);
  if (expected != std::ssize(arguments))
    return reportAt(kernel) << "the kernel takes " << expected
                            << " arguments, not " << arguments.size();
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    const auto *array = std::get_if<Array>(&argument);
    if (!array) {
      launch.parameters.push_back(std::get<uint64_t>(argument));
      continue;
    }
    auto address = reinterpret_cast<uintptr_t>(array->bytes.data());
    launch.parameters.push_back(launch.memory.add(
        {array->bytes, "argument " + std::to_string(index), !array->isReadOnly,
         array->keepsAlignment ? static_cast<uint32_t>(address) : 0}));
  }

  for (Attribute entry :
       mapEntries ? mapEntries.getValue() : ArrayRef<Attribute>()) {
    std::optional<TensorMap> map = encodeMap(entry, anchor, launch);
    if (!map)
      return reportAt(kernel)
             << "malformed entry of 'tile.tensor_maps': " << entry;
    maps.push_back(*map);
  }
  for (TensorMap &map : maps) {
    launch.hostMaps.push_back(
        launch.memory.add({std::as_writable_bytes(std::span(&map, 1)),
                           "a tensor-map parameter", /*writable=*/false}));
    launch.parameters.push_back(launch.hostMaps.back());
  }

  if (isPersistent) {
    llvm::append_range(launch.parameters, launch.grid);
    uint64_t blocks = std::min(
        llvm::divideCeil(countBlocks(launch.grid), kTilesPerPersistentBlock),
        launch.residentBlocks);
    launch.grid = {
        static_cast<uint32_t>(llvm::alignTo(blocks, launch.clusterBlocks)), 1,
        1};
  }
  return success();
}

static LogicalResult checkGrid(LLVM::LLVMFuncOp kernel, const Launch &launch) {
  for (auto [size, limit] : llvm::zip_equal(launch.grid, kMaxGrid))
    if (size > limit)
      return reportAt(kernel) << "a side of the grid is " << size
                              << ", above the limit of " << limit;
  if (kernel->hasAttr("tile.cooperative") &&
      countBlocks(launch.grid) > launch.residentBlocks)
    return reportAt(kernel)
           << "a grid barrier needs all " << countBlocks(launch.grid)
           << " blocks to be resident, but the device holds "
           << launch.residentBlocks;
  return success();
}

struct Kernel::Code {
  LLVM::LLVMFuncOp kernel;
  HostModule host;
  HostCode code;
};

FailureOr<Kernel> Kernel::load(ModuleOp module, StringRef entry) {
  auto kernel = module.lookupSymbol<LLVM::LLVMFuncOp>(entry);
  if (!kernel || kernel.isExternal())
    return reportAt(module)
           << "the module has no kernel '" << entry << "' at the NVVM level";
  FailureOr<HostModule> host = buildHostModule(kernel);
  if (failed(host))
    return failure();
  FailureOr<HostCode> code = compileForHost(*host, kernel.getLoc());
  if (failed(code))
    return failure();
  Kernel result;
  result.loaded =
      std::make_shared<Code>(Code{kernel, std::move(*host), std::move(*code)});
  return result;
}

LogicalResult Kernel::run(std::array<uint32_t, 3> grid,
                          ArrayRef<Argument> arguments,
                          const Options &options) const {
  auto &[kernel, host, code] = *loaded;
  DenseMap<Location, Site> firstSites;
  std::vector<Site> lines;
  lines.reserve(host.locations.size());
  for (Location location : host.locations)
    lines.push_back(
        firstSites.try_emplace(location, lines.size()).first->second);

  Launch launch{code.kernel, host.instructions, lines,
                llvm::alignTo(code.frameBytes, 4096) + kMachineStackBytes,
                grid};
  launch.seed = options.seed;
  uint64_t anchor = 0;
  for (auto [global, bytes] : llvm::zip_equal(host.globals, code.globals)) {
    const uint64_t address = launch.memory.add(
        {bytes, "global '" + global.name + "'", global.writable,
         /*skew=*/0, global.use});
    if (global.name == tilert::kAnchorSymbol)
      anchor = address;
  }
  // The workspace holds its own size, then the counter of the grid barrier.
  std::array<uint32_t, 2> workspace = {sizeof(workspace), 0};
  if (kernel->hasAttr("tile.cooperative"))
    launch.workspaceAddress =
        launch.memory.add({std::as_writable_bytes(std::span(workspace)),
                           "the grid's workspace", /*writable=*/true});
  std::vector<TensorMap> maps;
  if (failed(setResources(kernel, host, launch)) ||
      failed(setCluster(kernel, launch)) || failed(checkGrid(kernel, launch)) ||
      failed(setParameters(kernel, arguments, anchor, launch, maps)))
    return failure();

  std::optional<Fault> fault = runGrid(launch);
  llvm::outs().flush();
  if (!fault)
    return success();
  InFlightDiagnostic error =
      fault->site ? emitError(host.locations[*fault->site]) : reportAt(kernel);
  error << fault->message;
  for (const Fault::Note &note : fault->notes)
    error.attachNote(host.locations[note.site]) << note.message;
  return error;
}

LogicalResult sim::simulate(ModuleOp module, StringRef entry,
                            std::array<uint32_t, 3> grid,
                            ArrayRef<Argument> arguments,
                            const Options &options) {
  const FailureOr<Kernel> kernel = Kernel::load(module, entry);
  return failed(kernel) ? failure() : kernel->run(grid, arguments, options);
}
