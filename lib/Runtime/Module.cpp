#include "Runtime/Module.h"
#include "Runtime/Cubin.h"
#include "Runtime/Errors.h"
#include "Runtime/Function.h"

#include <algorithm>
#include <map>

using namespace tilert;

static std::atomic<uint64_t> nextKernelId;

TileRtKernelImpl::TileRtKernelImpl(DeviceState &device,
                                   std::shared_ptr<cu::ModuleImpl> module,
                                   const std::string &name,
                                   const KernelRecord *record)
    : device(device), module(std::move(module)), name(name), record(record),
      id(nextKernelId++) {
  getDriver().cuModuleGetFunction(&function, this->module.get(), name.c_str());
  maxThreads = getAttribute(cu::kFuncMaxThreads);
  allowedSharedBytes = getAttribute(cu::kFuncMaxDynamicShared);
  if (!record) {
    discoverParameters();
    return;
  }
  takeRecordedParameters();
  allowSharedBytes(record->dynamicSharedBytes);
  if (record->persistent || record->cooperative)
    usualResidentBlocks =
        countResidentBlocks(record->threads, record->dynamicSharedBytes);
}

uint32_t TileRtKernelImpl::getAttribute(int attribute) const {
  int value = 0;
  getDriver().cuFuncGetAttribute(&value, attribute, function);
  return std::max(value, 0);
}

void TileRtKernelImpl::discoverParameters() {
  // The driver tells the count only by refusing the index past the last.
  for (size_t offset = 0, bytes = 0;;) {
    const int result = getDriver().cuFuncGetParamInfo.unchecked(
        function, parameters.size(), &offset, &bytes);
    if (result == cu::kInvalidValue)
      return;
    if (result != cu::kSuccess)
      failDriverCall("cuFuncGetParamInfo", result);
    parameters.push_back({bytes, TILE_RT_TYPE_UNKNOWN, TILE_RT_TYPE_UNKNOWN});
  }
}

void TileRtKernelImpl::takeRecordedParameters() {
  // No probe past the last parameter: compute-sanitizer reports failed calls.
  size_t index = 0;
  for (const size_t recorded : record->getAllParameterBytes()) {
    size_t offset = 0, bytes = 0;
    const int result = getDriver().cuFuncGetParamInfo.unchecked(
        function, index, &offset, &bytes);
    if (result != cu::kSuccess && result != cu::kInvalidValue)
      failDriverCall("cuFuncGetParamInfo", result);
    if (bytes != recorded)
      fail(TILE_RT_INVALID_CUBIN, "the launch record gives parameter ", index,
           " of `", name, "` ", recorded, " bytes, and the code gives it ",
           bytes, ". Compile the kernel again");
    ++index;
  }
  for (const ParameterRecord &parameter : record->parameters)
    parameters.push_back({static_cast<size_t>(parameter.bytes),
                          static_cast<TileRtType>(parameter.type),
                          static_cast<TileRtType>(parameter.pointee)});
}

void TileRtKernelImpl::raiseSharedLimit(uint32_t bytes) {
  const std::scoped_lock lock(raising);
  if (bytes <= allowedSharedBytes)
    return;
  const uint32_t staticBytes = getAttribute(cu::kFuncStaticShared);
  if (uint64_t{bytes} + staticBytes > device.maxSharedBytes)
    refuse("`", name, "` asks for ", bytes, " bytes of dynamic and ",
           staticBytes, " of static shared memory, and a block on ",
           device.name.data(), " has at most ", device.maxSharedBytes);
  getDriver().cuFuncSetAttribute(function, cu::kFuncMaxDynamicShared,
                                 static_cast<int>(bytes));
  allowedSharedBytes = bytes;
}

uint64_t TileRtKernelImpl::countResidentBlocks(uint32_t threads,
                                               uint32_t sharedBytes) const {
  if (usualResidentBlocks && sharedBytes == record->dynamicSharedBytes)
    return usualResidentBlocks;
  if (record && record->clusterBlocks > 1) {
    const auto blocks = static_cast<uint32_t>(record->clusterBlocks);
    cu::LaunchAttribute cluster{cu::kLaunchCluster, {blocks, 1, 1}};
    const cu::LaunchConfig config{.grid = {blocks, 1, 1},
                                  .block = {threads, 1, 1},
                                  .sharedBytes = sharedBytes,
                                  .attributes = &cluster,
                                  .attributeCount = 1};
    int clusters = 0;
    getDriver().cuOccupancyMaxActiveClusters(&clusters, function, &config);
    return uint64_t{blocks} * clusters;
  }
  int perMultiprocessor = 0;
  getDriver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
      &perMultiprocessor, function, static_cast<int>(threads), sharedBytes);
  return static_cast<uint64_t>(perMultiprocessor) * device.multiprocessors;
}

struct TileRtModuleImpl {
  TileRtModuleImpl(DeviceState &device, std::string_view given);

  TileRtKernelImpl &getKernel(const std::string &name);

  /// The keys of `kernels`.
  std::vector<const char *> names;
  std::optional<Functions> functions;

private:
  [[noreturn]] void failUnknownKernel(const std::string &name) const;

  DeviceState &device;
  std::shared_ptr<cu::ModuleImpl> handle;
  std::vector<KernelRecord> records;
  std::mutex preparing;
  /// A kernel is prepared when first asked for: a cubin may hold thousands.
  std::map<std::string, std::unique_ptr<TileRtKernelImpl>> kernels;
};

TileRtModuleImpl::TileRtModuleImpl(DeviceState &device, std::string_view given)
    : device(device) {
  const Cubin cubin(given);
  if (const auto record = cubin.findGlobal(kLaunchRecordSymbol))
    records = decodeLaunchRecord(*record);
  if (holdsSequences(cubin.getTrailer()))
    given.remove_suffix(cubin.getTrailer().size());
  functions.emplace(device, cubin.getTrailer());
  // Aligned, and kept for a driver that loads kernels lazily.
  const auto image = std::make_shared<const std::string>(given);

  const InContext context(device);
  try {
    cu::Module loaded = nullptr;
    context->cuModuleLoadData(&loaded, image->data());
    // The driver first waits for the launches that are queued.
    handle.reset(loaded, [&device, image](cu::Module module) {
      release(device, &Driver::cuModuleUnload, module);
    });
  } catch (const Error &error) {
    if (error.getStatus() != TILE_RT_INVALID_CUBIN)
      throw;
    fail(TILE_RT_INVALID_CUBIN, "cannot load a cubin for sm_",
         cubin.getComputeCapability(), " on ", device.name.data(), " (sm_",
         device.computeCapability, "): ", error.what());
  }

  unsigned count = 0;
  context->cuModuleGetFunctionCount(&count, handle.get());
  std::vector<cu::Function> entries(count);
  if (count)
    context->cuModuleEnumerateFunctions(entries.data(), count, handle.get());
  for (cu::Function function : entries) {
    const char *name = nullptr;
    context->cuFuncGetName(&name, function);
    kernels.try_emplace(name);
  }
  for (const auto &entry : kernels)
    names.push_back(entry.first.c_str());
  for (const KernelRecord &record : records)
    if (!kernels.contains(record.name))
      fail(TILE_RT_INVALID_CUBIN, "the cubin's launch record names `",
           record.name, "`, which it does not hold. Compile the kernel again");
}

void TileRtModuleImpl::failUnknownKernel(const std::string &name) const {
  constexpr size_t kMostListed = 8;
  std::string list;
  for (size_t index = 0; index < std::min(names.size(), kMostListed); ++index)
    list += std::string(index ? ", " : "") + names[index];
  refuse("the module has no kernel `", name, "`; it has ",
         names.empty() ? "none" : list,
         names.size() > kMostListed ? " and more" : "",
         std::ranges::count(functions->names, name)
             ? ". That is a function, which needs no launch: call it"
             : "");
}

TileRtKernelImpl &TileRtModuleImpl::getKernel(const std::string &name) {
  const auto found = kernels.find(name);
  if (found == kernels.end())
    failUnknownKernel(name);
  const std::scoped_lock lock(preparing);
  if (!found->second) {
    const auto record = std::ranges::find(records, name, &KernelRecord::name);
    const InContext context(device);
    found->second = std::make_unique<TileRtKernelImpl>(
        device, handle, name, record == records.end() ? nullptr : &*record);
  }
  return *found->second;
}

TileRtStatus tileRtModuleLoad(int device, const void *cubin, size_t bytes,
                              TileRtModule *module) {
  return guard([&] {
    require(module, "module");
    const char *start = static_cast<const char *>(cubin);
    *module = new TileRtModuleImpl(
        DeviceState::get(device),
        std::string_view(bytes ? &require(start, "cubin") : "", bytes));
  });
}

void tileRtModuleDestroy(TileRtModule module) { delete module; }

TileRtStatus tileRtModuleGetKernelNames(TileRtModule module,
                                        const char *const **names,
                                        size_t *count) {
  return guard([&] {
    require(names, "names") = require(module, "module").names.data();
    require(count, "count") = module->names.size();
  });
}

TileRtStatus tileRtModuleGetKernel(TileRtModule module, const char *name,
                                   TileRtKernel *kernel) {
  return guard([&] {
    require(kernel, "kernel") =
        &require(module, "module").getKernel(&require(name, "name"));
  });
}

TileRtStatus tileRtModuleGetFunctionNames(TileRtModule module,
                                          const char *const **names,
                                          size_t *count) {
  return guard([&] {
    require(names, "names") = require(module, "module").functions->names.data();
    require(count, "count") = module->functions->names.size();
  });
}

TileRtStatus tileRtModuleGetFunction(TileRtModule module, const char *name,
                                     TileRtFunction *function) {
  return guard([&] {
    require(function, "function") =
        &require(module, "module").functions->get(&require(name, "name"));
  });
}

TileRtStatus tileRtKernelGetParameters(TileRtKernel kernel,
                                       const TileRtParameter **parameters,
                                       size_t *count) {
  return guard([&] {
    require(parameters, "parameters") =
        require(kernel, "kernel").parameters.data();
    require(count, "count") = kernel->parameters.size();
  });
}

TileRtStatus tileRtKernelMayWrite(TileRtKernel kernel, size_t parameter,
                                  int *mayWrite) {
  return guard([&] {
    if (parameter >= require(kernel, "kernel").parameters.size())
      refuse("`", kernel->name, "` has no parameter ", parameter);
    require(mayWrite, "mayWrite") =
        !kernel->record || kernel->record->parameters[parameter].written;
  });
}
