#include "Target/Sequence/LaunchSequence.h"
#include "Target/LaunchRecord/AddLaunchRecord.h"
#include "Target/Sequence/HostCode.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::tile;

constexpr StringLiteral kInitializerAttr = "tile.initializer";
constexpr int64_t kMaxAlignment = 256;
/// A constant of one value takes no room in the input, however large it is.
constexpr int64_t kMaxSplatBytes = int64_t{1} << 30;

OwningOpRef<ModuleOp> tile::isolateKernel(EntryOp entry) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(entry.getLoc());
  module->push_back(entry->clone());
  module->getBody()->front().removeAttr("gpu.kernel");
  return module;
}

static std::vector<int64_t> markDynamic(ArrayRef<int64_t> extents) {
  std::vector<int64_t> marked = extents.vec();
  llvm::replace(marked, ShapedType::kDynamic, tilert::kDynamic);
  return marked;
}

static FailureOr<tilert::ValueRecord>
describeValue(Type type, DictionaryAttr attributes, bool isResult,
              function_ref<InFlightDiagnostic()> refuse) {
  const NamedAttrList stated(attributes);
  const Type element = getElementTypeOrSelf(type);
  tilert::ValueRecord value{.type = getRuntimeType(element),
                            .isUnsigned = element.isUnsignedInteger() ||
                                          stated.get(kUnsignedAttr),
                            .isWritten = stated.get("tile.written") != nullptr};
  auto memref = dyn_cast<MemRefType>(type);
  if (value.type == TILE_RT_TYPE_UNKNOWN ||
      value.type == TILE_RT_TYPE_POINTER || (!memref && type != element))
    return refuse() << "the runtime cannot pass " << type;
  if (!memref)
    return value;
  if (memref.getRank() > TILE_RT_MAX_RANK)
    return refuse() << "its rank is above " << int{TILE_RT_MAX_RANK};
  value.isArray = 1;
  value.shape = markDynamic(memref.getShape());
  if (!memref.getLayout().isIdentity()) {
    if (isResult || !memref.isStrided())
      return refuse() << "the runtime cannot pass the layout of " << type;
    const SmallVector<int64_t> strides = memref.getStridesAndOffset().first;
    if (llvm::any_of(strides, [](int64_t stride) {
          return stride < 0 && ShapedType::isStatic(stride);
        }))
      return refuse() << "a stride is negative";
    value.strides = markDynamic(strides);
  }
  if (const Attribute alignment = stated.get("tile.alignment")) {
    auto bytes = dyn_cast<IntegerAttr>(alignment);
    if (!bytes || !bytes.getValue().isPowerOf2() ||
        bytes.getValue().ugt(kMaxAlignment))
      return refuse() << "an alignment must be a power of two up to "
                      << kMaxAlignment << ", but is " << alignment;
    value.alignment = static_cast<int64_t>(bytes.getValue().getZExtValue());
  }
  return value;
}

static LogicalResult describeSignature(func::FuncOp host,
                                       tilert::FunctionRecord &function) {
  function.name = host.getName();
  for (const bool isResult : {false, true}) {
    auto &values = isResult ? function.results : function.arguments;
    for (const Type type :
         isResult ? host.getResultTypes() : host.getArgumentTypes()) {
      const unsigned number = values.size();
      FailureOr<tilert::ValueRecord> value =
          describeValue(type,
                        isResult ? host.getResultAttrDict(number)
                                 : host.getArgAttrDict(number),
                        isResult, [&] {
                          return emitError(host.getLoc())
                                 << (isResult ? "result " : "argument ")
                                 << number << " of '" << host.getName()
                                 << "': ";
                        });
      if (failed(value))
        return failure();
      values.push_back(std::move(*value));
    }
  }
  return success();
}

/// The bytes of a splat, or of booleans, which MLIR packs.
static std::string expand(DenseElementsAttr value) {
  std::string bytes;
  if (value.getElementType().isInteger(1)) {
    llvm::append_range(bytes, value.getValues<bool>());
    return bytes;
  }
  for (int64_t count = value.size(); count > 0; --count)
    llvm::append_range(bytes, value.getRawData());
  return bytes;
}

static FailureOr<LaunchSequence::Global>
describeGlobal(memref::GlobalOp op, std::list<std::string> &expanded) {
  const MemRefType type = op.getType();
  LaunchSequence::Global global{{.isConstant = op.getConstant()}};
  global.bytes = getStorageBits(type.getElementType()) / 8;
  for (const int64_t size : type.getShape())
    if (llvm::MulOverflow(global.bytes, size, global.bytes))
      return emitError(op.getLoc()) << "the constant has over 2^63 bytes";
  if (op.isUninitialized())
    return global;

  const Attribute value = op.getInitialValueAttr();
  ArrayRef<char> bytes;
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value)) {
    bytes = resource.getData();
    if (std::ssize(bytes) != global.bytes)
      return emitError(op.getLoc())
             << "the resource '" << resource.getRawHandle().getKey() << "' has "
             << bytes.size() << " bytes in this input, but "
             << resource.getType() << " takes " << global.bytes
             << (bytes.empty() ? "; print the module with its resources" : "");
  } else if (auto dense =
                 dyn_cast_if_present<DenseIntOrFPElementsAttr>(value)) {
    bytes = dense.getRawData();
    if (dense.isSplat() && global.bytes > kMaxSplatBytes)
      return emitError(op.getLoc()) << "a global of one value is limited to "
                                    << (kMaxSplatBytes >> 30) << " GiB";
    if (dense.isSplat() || type.getElementType().isInteger(1)) {
      const std::string &own = expanded.emplace_back(expand(dense));
      bytes = {own.data(), own.size()};
    }
  } else {
    return emitError(op.getLoc())
           << "a global's value must be `dense` or `dense_resource`";
  }
  global.contents = {bytes.data(), bytes.size()};
  global.key = op.getConstant() ? value : op.getSymNameAttr();
  return global;
}

static std::string printWithoutName(EntryOp entry) {
  const OwningOpRef<ModuleOp> copy = isolateKernel(entry);
  SymbolTable::setSymbolName(&copy.get().getBody()->front(), "kernel");
  std::string text;
  llvm::raw_string_ostream stream(text);
  copy.get().print(stream, OpPrintingFlags().assumeVerified());
  return text;
}

FailureOr<LaunchSequence> LaunchSequence::of(func::FuncOp host) {
  LaunchSequence sequence;
  DenseMap<Operation *, int64_t> numbers;
  llvm::StringMap<int64_t> kernelNumbers;
  const auto numberSymbol = [&](Operation *symbol) -> FailureOr<int64_t> {
    if (const auto known = numbers.find(symbol); known != numbers.end())
      return known->second;
    if (auto entry = dyn_cast<EntryOp>(symbol)) {
      std::string key = printWithoutName(entry);
      const auto [equal, isNew] =
          kernelNumbers.try_emplace(key, sequence.kernels.size());
      if (isNew)
        sequence.kernels.push_back({entry, std::move(key)});
      return numbers[symbol] = equal->second;
    }
    const FailureOr<Global> global =
        describeGlobal(cast<memref::GlobalOp>(symbol), sequence.expanded);
    if (failed(global))
      return failure();
    sequence.globals.push_back(*global);
    return numbers[symbol] = std::ssize(sequence.globals) - 1;
  };

  tilert::FunctionRecord &function = sequence.function;
  if (failed(describeSignature(host, function)) ||
      failed(sequence::translateHostCode(host, numberSymbol, function.body)))
    return failure();
  if (const Attribute stated = host->getAttr(kInitializerAttr)) {
    auto name = dyn_cast<FlatSymbolRefAttr>(stated);
    auto initializer =
        name ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(host, name)
             : nullptr;
    if (!initializer || initializer.getNumArguments() > 0 ||
        initializer.getNumResults() > 0)
      return emitError(host.getLoc())
             << "'" << kInitializerAttr
             << "' must name a function with no arguments or results";
    if (failed(sequence::translateHostCode(initializer, numberSymbol,
                                           function.initializer)))
      return failure();
  }
  return sequence;
}
