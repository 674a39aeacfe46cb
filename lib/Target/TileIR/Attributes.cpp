// Strings, constants and tagged attributes.

#include "Target/TileIR/Tables.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;

static constexpr unsigned kMaxAttributeDepth = 16;

namespace {
enum AttributeTag : uint8_t {
  IntegerTag = 1,
  FloatTag,
  BoolTag,
  TypeTag,
  StringTag,
  ArrayTag,
  DenseElementsTag,
  DivByTag,
  SameElementsTag,
  DictionaryTag,
  HintsTag,
  BoundedTag,
};
} // namespace

ByteReader Tables::openEntry(ArrayRef<StringRef> table, uint64_t id,
                             StringRef what) {
  if (id >= table.size())
    reporter.malformed() << "there is a reference to " << what << " at index "
                         << id << ", in a table of " << table.size();
  else
    reporter.countReferredBytes(table[id].size());
  return {reporter.hasFailed() ? "" : table[id], what, reporter};
}

StringAttr Tables::readString(ByteReader &reader) {
  uint64_t id = reader.readVarint();
  StringRef text = openEntry(container.strings, id, "a string").getRest();
  if (reporter.hasFailed())
    return StringAttr::get(context);
  StringAttr &string = strings[id];
  if (!string)
    string = StringAttr::get(context, text);
  return string;
}

static APInt truncateTo(Type number, uint64_t bits) {
  return {number.getIntOrFloatBitWidth(), bits, /*isSigned=*/false,
          /*implicitTrunc=*/true};
}

static TypedAttr getNumber(Type type, const APInt &bits) {
  if (auto floatType = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(floatType.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}

/// `data` has one element for a splat. Elements take whole bytes, tf32 three of
/// them, except that those of i1 are packed, lowest bit first. That is how MLIR
/// stores them too, once the bits that belong to no element are cleared.
static TypedAttr decodeConstant(StringRef data, Type type, Reporter &reporter) {
  Type element = getElementTypeOrSelf(type);
  uint64_t count = getElementCount(type);
  unsigned bits = element.getIntOrFloatBitWidth();
  unsigned width = llvm::divideCeil(bits, 8);
  bool isPacked = bits == 1 && data.size() == llvm::divideCeil(count, 8);
  if (!isPacked && data.size() != width &&
      (data.size() != count * width || bits == 1)) {
    reporter.malformed() << "a constant of type " << type << " has "
                         << data.size() << " bytes";
    return {};
  }
  auto tile = dyn_cast<ShapedType>(type);
  if (!tile || (data.size() == width && !isPacked)) {
    uint64_t first = ByteReader(data, "a constant", reporter).readFixed(width);
    TypedAttr number = getNumber(element, truncateTo(element, first));
    return tile ? DenseElementsAttr::get(tile, Attribute(number)) : number;
  }
  if (isPacked && count <= 8) {
    // MLIR reads a single byte of i1 as a splat if it can.
    SmallVector<bool> flags;
    for (uint64_t i : llvm::seq(count))
      flags.push_back(data.bytes_begin()[0] >> i & 1);
    return DenseElementsAttr::get(tile, flags);
  }
  SmallVector<char> raw(data.begin(), data.end());
  if (!isPacked && bits % 8 != 0)
    for (size_t last = width - 1; last < raw.size(); last += width)
      raw[last] &= llvm::maskTrailingOnes<uint8_t>(bits % 8);
  return DenseElementsAttr::getFromRawBuffer(tile, raw);
}

TypedAttr Tables::readConstant(ByteReader &reader, Type type) {
  uint64_t id = reader.readVarint();
  ByteReader entry = openEntry(container.constants, id, "a constant");
  StringRef data = entry.readBytes(entry.readVarint());
  if (type && !getElementTypeOrSelf(type).isIntOrFloat())
    reporter.malformed() << "a constant cannot have type " << type;
  if (reporter.hasFailed())
    return {};
  TypedAttr &constant = constants[{id, type}];
  if (!constant)
    constant = decodeConstant(data, type, reporter);
  return constant;
}

Attribute Tables::readNumber(ByteReader &reader, bool isFloat) {
  Type type = readNumberType(reader);
  if (type && isa<FloatType>(type) != isFloat)
    reporter.malformed() << (isFloat ? "a float" : "an integer")
                         << " attribute has type " << type;
  if (reporter.hasFailed())
    return {};
  uint64_t bits = 0;
  if (!isFloat)
    bits = reader.readVarint();
  else if (type.getIntOrFloatBitWidth() <= 8)
    bits = reader.readByte();
  else
    bits = reader.readSignedVarint();
  return getNumber(type, truncateTo(type, bits));
}

/// A byte that says which of two numbers follow.
static std::array<std::optional<int64_t>, 2>
readOptionalPair(ByteReader &reader) {
  uint64_t present = reader.readByte();
  std::array<std::optional<int64_t>, 2> pair;
  for (unsigned i : {0, 1})
    if (present >> i & 1)
      pair[i] = reader.readSignedVarint();
  return pair;
}

Attribute Tables::readAttribute(ByteReader &reader, unsigned depth) {
  if (depth > kMaxAttributeDepth)
    reporter.error() << "attributes nest deeper than the limit of "
                     << kMaxAttributeDepth;
  auto error = [&] { return reporter.error(); };
  switch (uint64_t tag = reader.readVarint()) {
  case IntegerTag:
  case FloatTag:
    return readNumber(reader, tag == FloatTag);
  case BoolTag:
    return BoolAttr::get(context, reader.readByte());
  case TypeTag: {
    Type type = readType(reader);
    return type ? TypeAttr::get(type) : Attribute();
  }
  case StringTag:
    return readString(reader);
  case ArrayTag:
    return readArray(reader, depth);
  case DenseElementsTag:
    return readConstant(reader, readType(reader));
  case DictionaryTag:
  case HintsTag:
    return readDictionary(reader, depth);
  case DivByTag: {
    uint64_t divisor = reader.readVarint();
    auto [every, along] = readOptionalPair(reader);
    return DivByAttr::getChecked(error, context, divisor, every, along);
  }
  case SameElementsTag: {
    SmallVector<int64_t> runs = reader.readList(8);
    return SameElementsAttr::getChecked(error, context, ArrayRef(runs));
  }
  case BoundedTag: {
    auto [lower, upper] = readOptionalPair(reader);
    return BoundedAttr::getChecked(error, context, lower, upper);
  }
  default:
    reporter.malformed() << "unknown attribute tag " << tag;
    return {};
  }
}

ArrayAttr Tables::readArray(ByteReader &reader, unsigned depth) {
  SmallVector<Attribute> items;
  for (uint64_t left = reader.readCount(); left && !reporter.hasFailed();
       --left)
    items.push_back(readAttribute(reader, depth + 1));
  return reporter.hasFailed() ? ArrayAttr() : ArrayAttr::get(context, items);
}

DictionaryAttr Tables::readDictionary(ByteReader &reader, unsigned depth) {
  llvm::MapVector<StringAttr, Attribute> byKey;
  for (uint64_t left = reader.readCount(); left && !reporter.hasFailed();
       --left) {
    StringAttr key = readString(reader);
    byKey[key] = readAttribute(reader, depth + 1);
  }
  if (reporter.hasFailed())
    return {};
  SmallVector<NamedAttribute> items;
  for (auto [key, value] : byKey)
    if (!key.empty())
      items.emplace_back(key, value);
  return DictionaryAttr::get(context, items);
}
