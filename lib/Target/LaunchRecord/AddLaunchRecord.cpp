#include "Target/LaunchRecord/AddLaunchRecord.h"

#include "Runtime/LaunchRecord.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "TileDialect/Support/Target.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

constexpr StringLiteral kSignature = "tile.signature";

TileRtType tile::getRuntimeType(Type type) {
  if (type.isIntOrIndex()) {
    switch (type.isIndex() ? 64 : type.getIntOrFloatBitWidth()) {
    case 1:
      return TILE_RT_TYPE_I1;
    case 8:
      return TILE_RT_TYPE_I8;
    case 16:
      return TILE_RT_TYPE_I16;
    case 32:
      return TILE_RT_TYPE_I32;
    case 64:
      return TILE_RT_TYPE_I64;
    default:
      return TILE_RT_TYPE_UNKNOWN;
    }
  }
  return llvm::TypeSwitch<Type, TileRtType>(type)
      .Case([](PointerType) { return TILE_RT_TYPE_POINTER; })
      .Case([](Float16Type) { return TILE_RT_TYPE_F16; })
      .Case([](BFloat16Type) { return TILE_RT_TYPE_BF16; })
      .Case([](Float32Type) { return TILE_RT_TYPE_F32; })
      .Case([](Float64Type) { return TILE_RT_TYPE_F64; })
      .Case([](FloatTF32Type) { return TILE_RT_TYPE_TF32; })
      .Case([](Float8E4M3FNType) { return TILE_RT_TYPE_F8E4M3FN; })
      .Case([](Float8E5M2Type) { return TILE_RT_TYPE_F8E5M2; })
      .Default(TILE_RT_TYPE_UNKNOWN);
}

/// A type that is no scalar gets 0 bytes, which findFault() reports.
static tilert::ParameterRecord describeParameter(Type type) {
  tilert::ParameterRecord parameter{.type = getRuntimeType(type)};
  auto pointer = dyn_cast<PointerType>(type);
  if (pointer)
    parameter.pointee = getRuntimeType(pointer.getPointee());
  if (pointer || type.isIntOrIndexOrFloat())
    parameter.bytes = llvm::divideCeil(getStorageBits(type), 8);
  return parameter;
}

static bool read(Attribute attribute, int64_t &number) {
  auto integer = dyn_cast_if_present<IntegerAttr>(attribute);
  if (!integer || integer.getValue().getSignificantBits() > 64)
    return false;
  number = integer.getValue().getSExtValue();
  return true;
}

static bool read(Attribute attribute, std::vector<int64_t> &numbers) {
  auto array = dyn_cast_if_present<DenseI64ArrayAttr>(attribute);
  if (array)
    numbers = array.asArrayRef().vec();
  return static_cast<bool>(array);
}

static bool read(Attribute attribute,
                 std::vector<tilert::TensorMapRecord> &maps) {
  auto list = dyn_cast<ArrayAttr>(attribute);
  return list && llvm::all_of(list, [&](Attribute entry) {
           auto fields = dyn_cast<DictionaryAttr>(entry);
           tilert::TensorMapRecord &map = maps.emplace_back();
           return fields && read(fields.get("element_type"), map.elementType) &&
                  read(fields.get("swizzle_bytes"), map.swizzleBytes) &&
                  read(fields.get("base"), map.base) &&
                  read(fields.get("box"), map.box) &&
                  read(fields.get("sizes"), map.sizes) &&
                  read(fields.get("strides"), map.strides);
         });
}

static bool read(Attribute attribute,
                 std::vector<tilert::CheckRecord> &checks) {
  auto list = dyn_cast<ArrayAttr>(attribute);
  return list && llvm::all_of(list, [&](Attribute entry) {
           auto fields = dyn_cast<DictionaryAttr>(entry);
           auto message =
               fields ? fields.getAs<StringAttr>("message") : nullptr;
           std::vector<int64_t> numbers;
           if (!message || !read(fields.get("tests"), numbers) ||
               numbers.size() % 3 != 0)
             return false;
           checks.push_back({message.str()});
           for (size_t at = 0; at < numbers.size(); at += 3)
             checks.back().tests.push_back(
                 {numbers[at], numbers[at + 1], numbers[at + 2]});
           return true;
         });
}

static bool isAlongX(DenseI32ArrayAttr sides) {
  return !sides.empty() && llvm::all_of(sides.asArrayRef().drop_front(),
                                        [](int32_t side) { return side == 1; });
}

static FailureOr<tilert::KernelRecord> describeKernel(LLVM::LLVMFuncOp kernel) {
  const auto refuse = [&](const Twine &reason) {
    return kernel.emitError() << "cannot describe the launch of `"
                              << kernel.getName() << "`: " << reason;
  };
  tilert::KernelRecord record{.name = kernel.getName().str(),
                              .cooperative =
                                  kernel->hasAttr("tile.cooperative"),
                              .persistent = kernel->hasAttr("tile.persistent"),
                              .usesPdl = kernel->hasAttr("tile.uses_pdl")};

  auto type = kernel->getAttrOfType<TypeAttr>(kSignature);
  auto signature = type ? dyn_cast<FunctionType>(type.getValue()) : nullptr;
  if (!signature)
    return refuse("`tile.signature` is not a function type");
  for (const Type parameter : signature.getInputs())
    record.parameters.push_back(describeParameter(parameter));
  if (const Attribute attribute = kernel->getAttr("tile.written")) {
    auto written = dyn_cast<DenseBoolArrayAttr>(attribute);
    if (!written || written.size() != signature.getNumInputs())
      return refuse("`tile.written` is not one boolean for each parameter");
    for (auto [parameter, isWritten] :
         llvm::zip(record.parameters, written.asArrayRef()))
      parameter.written = isWritten;
  }
  const Attribute maxBlocks = kernel->getAttr("tile.max_blocks");
  if (maxBlocks && !read(maxBlocks, record.maxBlocks))
    return refuse("`tile.max_blocks` is not an integer");

  auto block = kernel->getAttrOfType<DenseI32ArrayAttr>(
      NVVM::NVVMDialect::getReqntidAttrName());
  if (!block || !isAlongX(block))
    return refuse("`nvvm.reqntid` is not of the form N, 1, 1");
  record.threads = block[0];
  if (auto cluster = kernel->getAttrOfType<DenseI32ArrayAttr>(
          NVVM::NVVMDialect::getClusterDimAttrName())) {
    if (!isAlongX(cluster))
      return refuse("`nvvm.cluster_dim` is not of the form N, 1, 1");
    if ((record.persistent != 0) ==
        kernel->hasAttr(NVVM::NVVMDialect::getBlocksAreClustersAttrName()))
      return refuse("a kernel with clusters needs one of `tile.persistent` and "
                    "`nvvm.blocksareclusters`");
    record.clusterBlocks = cluster[0];
    if (kernel->hasAttr("tile.spread"))
      record.persistent *= record.clusterBlocks;
  }

  const FailureOr<Target> target = Target::of(kernel);
  if (failed(target))
    return failure();
  // The portable convention's shared memory is static.
  const Attribute sharedBytes = kernel->getAttr("tile.shared_bytes");
  if (target->native && sharedBytes &&
      !read(sharedBytes, record.dynamicSharedBytes))
    return refuse("`tile.shared_bytes` is not an integer");
  const Attribute maps = kernel->getAttr("tile.tensor_maps");
  if (maps && !read(maps, record.tensorMaps))
    return refuse("`tile.tensor_maps` is malformed");

  const Attribute checks = kernel->getAttr("tile.checks");
  if (checks && !read(checks, record.checks))
    return refuse("`tile.checks` is malformed");

  if (const char *fault = record.findFault())
    return refuse(fault);
  const size_t described = record.getAllParameterBytes().size();
  if (described != kernel.getNumArguments())
    return refuse("its attributes call for " + Twine(described) +
                  " parameters, and it has " + Twine(kernel.getNumArguments()));
  return record;
}

LogicalResult mlir::tile::addLaunchRecord(ModuleOp module) {
  std::vector<tilert::KernelRecord> kernels;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!function->hasAttr(kSignature))
      continue;
    FailureOr<tilert::KernelRecord> kernel = describeKernel(function);
    if (failed(kernel))
      return failure();
    kernels.push_back(std::move(*kernel));
  }
  if (kernels.empty())
    return success();

  const StringRef name = tilert::kLaunchRecordSymbol;
  const std::string bytes = tilert::encodeLaunchRecord(std::move(kernels));
  if (Operation *clash = module.lookupSymbol(name)) {
    // The last stage of a compilation comes back in with its record.
    auto record = dyn_cast<LLVM::GlobalOp>(clash);
    if (record &&
        record.getValueAttr() == StringAttr::get(module.getContext(), bytes))
      return success();
    return clash->emitError()
           << "the name `" << name << "` is reserved for the launch record";
  }
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  LLVM::GlobalOp::create(
      builder, module.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
      /*isConstant=*/true, LLVM::Linkage::External, name,
      builder.getStringAttr(bytes), /*alignment=*/1,
      static_cast<unsigned>(NVVM::NVVMMemorySpace::Global));
  return success();
}
