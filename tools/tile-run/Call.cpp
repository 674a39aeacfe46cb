#include "Call.h"
#include "CpuFunction/CpuFunction.h"
#include "GpuArray.h"
#include "GpuTiming.h"
#include "Target/LaunchRecord/AddLaunchRecord.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::run;
using llvm::createStringError;

/// The type that tile-run keeps these elements as.
static Type getElement(Type type) {
  const Type element = getElementTypeOrSelf(type);
  if (!element.isIntOrIndex())
    return element;
  return IntegerType::get(type.getContext(),
                          element.isIndex() ? 64
                                            : element.getIntOrFloatBitWidth());
}

llvm::Error Call::parseArguments(ArrayRef<std::string> words) {
  function.getContext()->loadDialect<TileDialect>();
  if (words.size() != function.getNumArguments())
    return createStringError(llvm::formatv(
        "`{0}` takes {1} arguments, and {2} were given (see --signature)",
        function.getName(), function.getNumArguments(), words.size()));
  for (auto [number, word, type] :
       llvm::enumerate(words, function.getArgumentTypes())) {
    llvm::Expected<Argument> argument =
        getRuntimeType(getElement(type)) == TILE_RT_TYPE_UNKNOWN
            ? createStringError("the runtime cannot pass its type")
            : parseArrayOrNumber(word, getElement(type));
    if (!argument)
      return createStringError(llvm::formatv(
          "argument {0} of `{1}` ({2}), given as '{3}': {4}", number,
          function.getName(), type, word, toString(argument.takeError())));
    arguments.push_back(std::move(*argument));
  }
  return llvm::Error::success();
}

namespace {
/// The memory of a call, on the host or with a copy on the GPU.
class CallMemory {
public:
  CallMemory(Call &call, TileRtSignature signature,
             const tilert::Stream *stream)
      : call(call), signature(signature), stream(stream),
        results(signature.resultCount) {
    call.results.resize(results.size());
    for (auto [number, argument] : llvm::enumerate(call.arguments))
      arguments.push_back(
          describe(*argument.array, signature.arguments[number]));
  }

  /// Brings the results to the host. Fails if a kernel wrote out of bounds.
  LogicalResult finish();
  void forEachCopy(function_ref<void(GpuArray &)> action) {
    llvm::for_each(llvm::make_second_range(copies), action);
  }

  Call &call;
  const TileRtSignature signature;
  const tilert::Stream *const stream;
  std::vector<TileRtValue> arguments, results;
  const TileRtAllocator allocator = {
      this,
      [](void *self, int result, const TileRtValue *array, size_t bytes) {
        return static_cast<CallMemory *>(self)->allocate(result, *array, bytes);
      },
      [](void *self, void *address) {
        static_cast<CallMemory *>(self)->temporaries.erase(address);
      }};

private:
  void *place(const HostArray &array) {
    if (!stream)
      return array.getBytes().data();
    return copies.try_emplace(&array, *stream, array.getBytes())
        .first->second.getAddress();
  }
  TileRtValue describe(const HostArray &array, const TileRtValueType &type);
  /// Null if there is no memory.
  const HostArray *makeResult(size_t number, const TileRtValue &value);
  void *allocate(int result, const TileRtValue &array, size_t bytes);

  std::map<const HostArray *, GpuArray> copies;
  std::map<void *, std::shared_ptr<void>> temporaries;
};
} // namespace

TileRtValue CallMemory::describe(const HostArray &array,
                                 const TileRtValueType &type) {
  TileRtValue value{.type = type.type, .rank = array.shape.size()};
  llvm::copy(ArrayRef(array.shape).take_front(TILE_RT_MAX_RANK), value.shape);
  if (type.isArray || value.rank > 0)
    value.data = place(array);
  else
    std::memcpy(&value.bits, array.getBytes().data(), array.type.bytes);
  return value;
}

const HostArray *CallMemory::makeResult(size_t number,
                                        const TileRtValue &value) {
  Argument &result = call.results[number];
  if (!result.array &&
      llvm::errorToBool(
          makeArrayArgument(getElement(call.function.getResultTypes()[number]),
                            signature.results[number].isUnsigned,
                            {value.shape, value.rank})
              .moveInto(result)))
    return nullptr;
  result.stem = "result";
  return result.array.get();
}

void *CallMemory::allocate(int result, const TileRtValue &array, size_t bytes) {
  if (result >= 0) {
    const HostArray *made = makeResult(result, array);
    return made ? place(*made) : nullptr;
  }
  if (!stream) {
    void *address = std::malloc(bytes);
    temporaries[address].reset(address, std::free);
    return address;
  }
  const auto buffer = std::make_shared<tilert::Buffer>(*stream, bytes);
  temporaries[buffer->data()] = buffer;
  return buffer->data();
}

LogicalResult CallMemory::finish() {
  for (auto [number, value] : llvm::enumerate(results)) {
    const HostArray *array = makeResult(number, value);
    if (!array)
      return emitError(call.function.getLoc())
             << "result " << number << " is too large";
    if (!signature.results[number].isArray)
      std::memcpy(array->getBytes().data(), &value.bits, array->type.bytes);
  }
  for (const GpuArray &copy : llvm::make_second_range(copies)) {
    copy.download();
    if (copy.findStrayWrite())
      return emitError(call.function.getLoc())
             << "a kernel wrote outside an argument or a result";
  }
  return success();
}

static void dropUnwritten(Call &call, TileRtSignature signature) {
  for (auto [number, argument] : llvm::enumerate(call.arguments))
    if (!signature.arguments[number].isWritten)
      argument.array = nullptr;
}

LogicalResult Call::runOnCpu(bool interprets) {
  const std::unique_ptr<CpuFunction> loaded =
      CpuFunction::create(function, {interprets, compileOptions, {seed}});
  if (!loaded)
    return failure();
  CallMemory memory(*this, loaded->getSignature(), nullptr);
  if (loaded->call(memory.arguments, memory.results, memory.allocator) !=
          TILE_RT_SUCCESS ||
      failed(memory.finish()))
    return failure();
  dropUnwritten(*this, memory.signature);
  return success();
}

/// Repeats the call, which has run once, on its first arguments.
static void timeCall(const tilert::Function &loaded, CallMemory &memory) {
  // The pool would give its memory back at each wait, so the rounds share
  // theirs.
  struct Kept {
    const tilert::Stream &stream;
    std::vector<tilert::Buffer> buffers;
    size_t next = 0;
  } kept{*memory.stream};
  const TileRtAllocator reusing = {
      &kept,
      [](void *context, int, const TileRtValue *, size_t bytes) {
        auto &[stream, buffers, next] = *static_cast<Kept *>(context);
        if (next == buffers.size() || buffers[next].size() < bytes)
          buffers.emplace(buffers.begin() + next, stream, bytes);
        return buffers[next++].data();
      },
      [](void *, void *) {}};
  const auto reset = [&] {
    kept.next = 0;
    memory.forEachCopy([](GpuArray &copy) { copy.restore(); });
  };
  timeLaunches(
      kept.stream, Launch{memory.call.function.getName().str()}, reset,
      [&](size_t) { loaded.call(kept.stream, memory.arguments, &reusing); });
}

LogicalResult Call::runOnGpu() {
  try {
    const tilert::Device device(0);
    CompileOptions options = compileOptions;
    if (options.arch.empty())
      options.arch = "sm_" + std::to_string(device.getComputeCapability());
    const OwningOpRef<ModuleOp> module =
        function->getParentOfType<ModuleOp>().clone();
    keepOnlySequence(lookUpFunction(*module, function.getName()));
    const FailureOr<CompileResult> compiled = compile(*module, options);
    if (failed(compiled))
      return failure();
    const tilert::Function loaded =
        tilert::Module(device, compiled->output.data(), compiled->output.size())
            .getFunction(function.getName().str());

    const tilert::Stream stream(device);
    CallMemory memory(*this, loaded.getSignature(), &stream);
    if (isTimed)
      memory.forEachCopy([](GpuArray &copy) { copy.remember(); });
    memory.results = loaded.call(stream, memory.arguments, &memory.allocator);
    stream.synchronize();
    if (failed(memory.finish()))
      return failure();
    if (isTimed)
      timeCall(loaded, memory);
    dropUnwritten(*this, memory.signature);
    return success();
  } catch (const tilert::Error &error) {
    return emitError(function.getLoc()) << std::string(error.what());
  }
}
