// The entries of the type section.

#include "Target/TileIR/Tables.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;

static constexpr int64_t kMaxTileElements = int64_t{1} << 24;
static constexpr size_t kMaxRank = 64;
// A view of a tensor view of numbers is the deepest type.
static constexpr unsigned kMaxTypeDepth = 3;

namespace {
enum TypeTag : uint8_t {
  I1 = 0,
  I8 = 1,
  I16 = 2,
  I32 = 3,
  I64 = 4,
  F16 = 5,
  BF16 = 6,
  F32 = 7,
  TF32 = 8,
  F64 = 9,
  F8E4M3FN = 10,
  F8E5M2 = 11,
  Pointer = 12,
  Tile = 13,
  TensorView = 14,
  PartitionView = 15,
  Function = 16,
  Token = 17,
  F8E8M0FNU = 18,
  F4E2M1FN = 19,
  GatherScatterView = 20,
  StridedView = 21,
  I4 = 22,
  F8E5M3FNU = 130,
};
} // namespace

static Type getSimpleType(uint64_t tag, MLIRContext *context) {
  const std::pair<TypeTag, Type> simpleTypes[] = {
      {I1, IntegerType::get(context, 1)},
      {I4, IntegerType::get(context, 4)},
      {I8, IntegerType::get(context, 8)},
      {I16, IntegerType::get(context, 16)},
      {I32, IntegerType::get(context, 32)},
      {I64, IntegerType::get(context, 64)},
      {F16, Float16Type::get(context)},
      {BF16, BFloat16Type::get(context)},
      {F32, Float32Type::get(context)},
      {TF32, FloatTF32Type::get(context)},
      {F64, Float64Type::get(context)},
      {F8E4M3FN, Float8E4M3FNType::get(context)},
      {F8E5M2, Float8E5M2Type::get(context)},
      {F8E8M0FNU, Float8E8M0FNUType::get(context)},
      {F4E2M1FN, Float4E2M1FNType::get(context)},
      {Token, TokenType::get(context)}};
  for (auto [simpleTag, type] : simpleTypes)
    if (simpleTag == tag)
      return type;
  return {};
}

static SmallVector<int64_t> readAxes(ByteReader &entry, unsigned width,
                                     Reporter &reporter) {
  SmallVector<int64_t> axes = entry.readList(width);
  if (axes.size() > kMaxRank)
    reporter.error() << "rank " << axes.size() << " is above the limit of "
                     << kMaxRank;
  return axes;
}

static SmallVector<int64_t> readTileShape(ByteReader &entry, unsigned width,
                                          Reporter &reporter) {
  SmallVector<int64_t> shape = readAxes(entry, width, reporter);
  int64_t room = kMaxTileElements;
  for (int64_t side : shape) {
    if (side <= 0 || !llvm::isPowerOf2_64(side))
      reporter.error() << "tile side " << side << " is not a power of two";
    else if (side > room)
      reporter.error() << "a tile of shape [" << shape << "] has more than "
                       << kMaxTileElements << " elements";
    if (reporter.hasFailed())
      return {};
    room /= side;
  }
  return shape;
}

static void readPointerKind(ByteReader &entry, Reporter &reporter) {
  constexpr uint64_t kMulticast = 2;
  uint64_t kind = entry.readByte();
  if (kind == kMulticast)
    reporter.error() << "multicast pointers are not supported";
  else if (kind > kMulticast)
    reporter.malformed() << "unknown kind of pointer " << kind;
}

Type Tables::readNumberType(ByteReader &entry) {
  Type type = readType(entry);
  if (type && !type.isIntOrFloat())
    reporter.malformed() << "expected a number type, found " << type;
  return type;
}

Type Tables::decodePointer(ByteReader &entry) {
  bool hasKind = isAtLeast(4) && entry.readVarint();
  Type pointee = readNumberType(entry);
  if (hasKind)
    readPointerKind(entry, reporter);
  return reporter.hasFailed() ? Type() : PointerType::get(pointee);
}

Type Tables::decodeTile(ByteReader &entry) {
  Type element = readType(entry);
  SmallVector<int64_t> shape = readTileShape(entry, 8, reporter);
  if (element && !element.isIntOrFloat() && !isa<PointerType>(element))
    reporter.malformed() << "a tile cannot hold " << element;
  return reporter.hasFailed() ? Type() : getTileType(shape, element);
}

Type Tables::decodeTensorView(ByteReader &entry) {
  static_assert(ShapedType::kDynamic == INT64_MIN, "as in the bytecode");
  bool hasKind = isAtLeast(4) && entry.readVarint();
  Type element = readNumberType(entry);
  SmallVector<int64_t> shape = readAxes(entry, 8, reporter);
  SmallVector<int64_t> strides = readAxes(entry, 8, reporter);
  if (hasKind)
    readPointerKind(entry, reporter);
  if (reporter.hasFailed())
    return {};
  return TensorViewType::getChecked([&] { return reporter.error(); }, context,
                                    ArrayRef(shape), element,
                                    ArrayRef(strides));
}

Type Tables::decodeTileView(ByteReader &entry, uint64_t tag) {
  bool hasPadding = isAtLeast(3) && entry.readVarint();
  SmallVector<int64_t> shape = readTileShape(entry, 4, reporter);
  SmallVector<int64_t> steps;
  if (tag == StridedView)
    steps = readAxes(entry, 4, reporter);
  auto tensor = dyn_cast_if_present<TensorViewType>(readType(entry));
  if (!tensor)
    reporter.malformed() << "a view of tiles must be over a tensor view";
  SmallVector<int64_t> dimMap;
  int64_t sparseDim = 0;
  if (tag == GatherScatterView)
    sparseDim = static_cast<int64_t>(entry.readVarint());
  else
    dimMap = readAxes(entry, 4, reporter);
  if (!isAtLeast(3))
    hasPadding = entry.readVarint();
  std::optional<Padding> padding;
  if (hasPadding) {
    padding = symbolizePadding(entry.readByte());
    if (!padding)
      reporter.malformed() << "unknown padding value";
  }
  if (reporter.hasFailed())
    return {};

  auto error = [&] { return reporter.error(); };
  if (tag == GatherScatterView)
    return GatherScatterViewType::getChecked(error, context, ArrayRef(shape),
                                             tensor, padding, sparseDim);
  if (tag == StridedView)
    return StridedViewType::getChecked(error, context, ArrayRef(shape), tensor,
                                       padding, ArrayRef(dimMap),
                                       ArrayRef(steps));
  return PartitionViewType::getChecked(error, context, ArrayRef(shape), tensor,
                                       padding, ArrayRef(dimMap));
}

Type Tables::decodeType(ByteReader &entry) {
  switch (uint64_t tag = entry.readVarint()) {
  case Pointer:
    return decodePointer(entry);
  case Tile:
    return decodeTile(entry);
  case TensorView:
    return decodeTensorView(entry);
  case PartitionView:
  case StridedView:
  case GatherScatterView:
    return decodeTileView(entry, tag);
  case F8E5M3FNU:
    reporter.error() << "the type f8E5M3FNU is not supported";
    return {};
  default:
    Type type = getSimpleType(tag, context);
    if (!type)
      reporter.malformed() << "tag " << tag << " is not the type of a value";
    return type;
  }
}

Type Tables::readType(ByteReader &reader) {
  uint64_t id = reader.readVarint();
  ByteReader entry = openEntry(container.types, id, "a type");
  llvm::SaveAndRestore nested(typeDepth, typeDepth + 1);
  if (typeDepth > kMaxTypeDepth)
    reporter.malformed() << "type " << id
                         << " contains itself or nests too deeply";
  if (reporter.hasFailed())
    return {};
  if (Type known = types.lookup(id))
    return known;
  Type type = decodeType(entry);
  entry.expectEnd();
  types[id] = type;
  return type;
}

SmallVector<Type> Tables::readTypes(ByteReader &reader) {
  SmallVector<Type> list(reader.readCount());
  reporter.countValues(list.size());
  for (Type &type : list)
    type = readType(reader);
  return list;
}

SmallVector<Type> Tables::readKernelType(ByteReader &reader) {
  ByteReader entry = openEntry(container.types, reader.readVarint(), "a type");
  if (entry.readVarint() != Function)
    reporter.malformed() << "the type of a kernel is not a function type";
  SmallVector<Type> parameters = readTypes(entry);
  if (!readTypes(entry).empty())
    reporter.error() << "a kernel cannot have results";
  entry.expectEnd();
  return parameters;
}
