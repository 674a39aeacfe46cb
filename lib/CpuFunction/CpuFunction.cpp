#include "CpuFunction/CpuFunction.h"
#include "Interpreter/Interpreter.h"
#include "Support/LargeStack.h"
#include "TileDialect/Runtime/Runtime.h"

using namespace mlir;
using namespace mlir::tile;

static_assert(alignof(std::max_align_t) >= tilert::kBufferAlignment);

namespace {
/// Its diagnostics have been emitted.
struct KernelFailure : std::exception {};
} // namespace

/// All ones is a NaN in most float types, so a read before any write shows.
static void *poison(void *address, size_t bytes) {
  return address ? std::memset(address, 0xFF, bytes) : nullptr;
}

static constexpr TileRtAllocator kHeap = {
    .allocate = [](void *, int, const TileRtValue *,
                   size_t bytes) { return poison(std::malloc(bytes), bytes); },
    .release = [](void *, void *address) { std::free(address); }};

/// A kernel may reach from a pointer to the end of its buffer.
template <typename Array, typename Byte>
static auto convertOperands(std::span<const tilert::Register> operands) {
  SmallVector<std::variant<uint64_t, Array>> arguments;
  for (const tilert::Register &operand : operands) {
    const tilert::Block *block = operand.block.get();
    if (!block) {
      arguments.emplace_back(operand.getBits());
      continue;
    }
    const int64_t start = std::clamp<int64_t>(operand.number, 0, block->bytes);
    arguments.emplace_back(
        Array{{reinterpret_cast<Byte *>(block->address) + start,
               static_cast<size_t>(block->bytes - start)},
              block->isReadOnly,
              /*keepsAlignment=*/true});
  }
  return arguments;
}

LogicalResult
CpuFunction::simulate(size_t kernel, std::array<uint32_t, 3> grid,
                      std::span<const tilert::Register> operands) {
  Lowered &own = lowered[kernel];
  if (failed(own.kernel)) {
    EntryOp entry = sequence.kernels[kernel].entry;
    own.module = isolateKernel(entry);
    if (succeeded(lowerToNVVM(*own.module, options.compile)))
      own.kernel = sim::Kernel::load(*own.module, entry.getName());
    if (failed(own.kernel))
      return failure();
  }
  return own.kernel->run(grid, convertOperands<sim::Array, std::byte>(operands),
                         options.simulate);
}

void CpuFunction::launch(size_t kernel, std::array<uint32_t, 3> grid,
                         std::span<const tilert::Register> operands) {
  if (failed(options.interprets
                 ? interp::interpret(
                       sequence.kernels[kernel].entry, grid,
                       convertOperands<interp::Array, char>(operands),
                       llvm::outs())
                 : simulate(kernel, grid, operands)))
    throw KernelFailure();
}

void CpuFunction::copy(void *destination, const void *source, size_t bytes) {
  std::memmove(destination, source, bytes);
}

TileRtStatus CpuFunction::guard(function_ref<void()> body) {
  try {
    (void)runOnLargeStack([&] {
      body();
      return success();
    });
    return TILE_RT_SUCCESS;
  } catch (const tilert::Error &error) {
    emitError(parts.host.getLoc(), error.what());
    return error.getStatus();
  } catch (const KernelFailure &) {
    return TILE_RT_DRIVER_ERROR;
  }
}

std::shared_ptr<tilert::Block> CpuFunction::loadGlobal(size_t number) const {
  const tilert::GlobalRecord &global = sequence.globals[number];
  const std::shared_ptr<void> memory(
      poison(std::malloc(global.bytes), global.bytes), std::free);
  if (!memory)
    throw tilert::Error(TILE_RT_OUT_OF_MEMORY,
                        "there is no memory for a global");
  auto *address = static_cast<char *>(memory.get());
  llvm::copy(global.contents, address);
  return std::make_shared<tilert::Block>(
      tilert::Block{global.bytes, address, global.isConstant != 0, memory});
}

std::unique_ptr<CpuFunction> CpuFunction::create(func::FuncOp function,
                                                 Options options) {
  FailureOr<Partitioned> parts = partitionFunction(function);
  if (failed(parts))
    return nullptr;
  FailureOr<LaunchSequence> sequence = LaunchSequence::of(parts->host);
  if (failed(sequence))
    return nullptr;
  if (options.compile.abi.empty())
    options.compile.abi = "native";
  std::unique_ptr<CpuFunction> self(new CpuFunction(
      std::move(*parts), std::move(*sequence), std::move(options)));
  tilert::Machine &machine = *self;
  const TileRtStatus status = self->guard([&] {
    self->executor.emplace(
        self->sequence.function,
        [&](size_t number) { return self->loadGlobal(number); }, machine,
        kHeap);
  });
  return status == TILE_RT_SUCCESS ? std::move(self) : nullptr;
}

TileRtStatus CpuFunction::call(std::span<const TileRtValue> arguments,
                               std::span<TileRtValue> results,
                               const TileRtAllocator &allocator) {
  const TileRtAllocator poisoning = {
      .context = const_cast<TileRtAllocator *>(&allocator),
      .allocate =
          [](void *context, int result, const TileRtValue *array,
             size_t bytes) {
            const auto &given = *static_cast<TileRtAllocator *>(context);
            return poison(given.allocate(given.context, result, array, bytes),
                          bytes);
          },
      .release =
          [](void *context, void *address) {
            const auto &given = *static_cast<TileRtAllocator *>(context);
            given.release(given.context, address);
          }};
  return guard([&] { executor->call(arguments, results, *this, poisoning); });
}
