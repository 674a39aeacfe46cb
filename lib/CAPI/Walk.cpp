// Describes IR, and changes none.

#include "CAPI/Handles.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::capi;

static bool checkIndex(const Call &call, size_t index, size_t count,
                       StringRef what) {
  if (index >= count)
    call.fail() << "there is no " << what << " " << index << " among " << count;
  return index < count;
}

static TileValue getValue(const Call &call, ValueRange values, size_t index,
                          StringRef what) {
  return checkIndex(call, index, values.size(), what) ? wrap(values[index])
                                                      : nullptr;
}

bool tileOpDescribe(TileModule module, TileOp handle, TileOpInfo *info) {
  const Call call(*module);
  Operation *op = call.unwrap(handle);
  if (!op)
    return false;
  *info = {.name = op->getName().getIdentifier().data(),
           .location = wrap(op->getLoc()),
           .parent = wrap(op->getBlock()),
           .next = wrap(op->getBlock() ? op->getNextNode() : nullptr),
           .operandCount = op->getNumOperands(),
           .resultCount = op->getNumResults(),
           .attributeCount = op->getAttrDictionary().size(),
           .regionCount = op->getNumRegions()};
  return true;
}

TileValue tileOpGetOperand(TileModule module, TileOp handle, size_t index) {
  const Call call(*module);
  Operation *op = call.unwrap(handle);
  return op ? getValue(call, op->getOperands(), index, "operand") : nullptr;
}

TileValue tileOpGetResult(TileModule module, TileOp handle, size_t index) {
  const Call call(*module);
  Operation *op = call.unwrap(handle);
  return op ? getValue(call, op->getResults(), index, "result") : nullptr;
}

static void describeValue(Attribute attribute, TileAttributeInfo &info) {
  if (auto flag = dyn_cast<BoolAttr>(attribute)) {
    info.kind = TILE_ATTRIBUTE_BOOL;
    info.integer = flag.getValue();
  } else if (auto integer = dyn_cast<IntegerAttr>(attribute)) {
    const APSInt value(integer.getValue(),
                       integer.getType().isUnsignedInteger());
    if (value.isRepresentableByInt64()) {
      info.kind = TILE_ATTRIBUTE_INTEGER;
      info.integer = value.getExtValue();
    }
  } else if (auto real = dyn_cast<FloatAttr>(attribute)) {
    info.kind = TILE_ATTRIBUTE_FLOAT;
    info.real = real.getValueAsDouble();
  } else if (auto string = dyn_cast<StringAttr>(attribute)) {
    info.kind = TILE_ATTRIBUTE_STRING;
    info.string = string.empty() ? "" : string.data();
    info.stringSize = string.size();
  }
}

bool tileOpGetAttribute(TileModule module, TileOp handle, size_t index,
                        TileAttributeInfo *info) {
  const Call call(*module);
  Operation *op = call.unwrap(handle);
  if (!op)
    return false;
  const ArrayRef<NamedAttribute> all = op->getAttrDictionary().getValue();
  if (!checkIndex(call, index, all.size(), "attribute"))
    return false;
  *info = {.name = all[index].getName().data(),
           .text = module->keep(all[index].getValue())};
  describeValue(all[index].getValue(), *info);
  return true;
}

bool tileOpGetRegion(TileModule module, TileOp handle, size_t index,
                     TileBlock *first) {
  const Call call(*module);
  Operation *op = call.unwrap(handle);
  if (!op || !checkIndex(call, index, op->getNumRegions(), "region"))
    return false;
  Region &region = op->getRegion(index);
  *first = region.empty() ? nullptr : wrap(&region.front());
  return true;
}

bool tileBlockDescribe(TileModule module, TileBlock handle,
                       TileBlockInfo *info) {
  const Call call(*module);
  Block *block = call.unwrap(handle);
  if (!block)
    return false;
  *info = {.parent = wrap(block->getParentOp()),
           .next = wrap(block->getNextNode()),
           .argumentCount = block->getNumArguments()};
  if (block->empty())
    return true;
  info->first = wrap(&block->front());
  if (block->back().hasTrait<OpTrait::IsTerminator>())
    info->terminator = wrap(&block->back());
  return true;
}

TileValue tileBlockGetArgument(TileModule module, TileBlock handle,
                               size_t index) {
  const Call call(*module);
  Block *block = call.unwrap(handle);
  return block ? getValue(call, block->getArguments(), index, "argument")
               : nullptr;
}

bool tileValueDescribe(TileModule module, TileValue handle,
                       TileValueInfo *info) {
  const Call call(*module);
  Value value = call.unwrap(handle);
  if (!value)
    return false;
  *info = {.type = module->keep(value.getType()),
           .definition = wrap(value.getDefiningOp()),
           .block = wrap(value.getParentBlock())};
  return true;
}

static std::pair<Type, ArrayRef<int64_t>> getElementAndShape(Type type) {
  if (auto tile = dyn_cast<RankedTensorType>(type))
    return {tile.getElementType(), tile.getShape()};
  if (auto array = dyn_cast<TensorViewType>(type))
    return {array.getElementType(), array.getShape()};
  if (auto view = dyn_cast<TileViewType>(type))
    return {view.getTensorView().getElementType(), view.getTileShape()};
  if (auto pointer = dyn_cast<PointerType>(type))
    return {pointer.getPointee(), {}};
  return {};
}

bool tileTypeDescribe(TileModule module, const char *text, TileTypeInfo *info) {
  Call call(*module);
  const Type type = call.parseType(text);
  if (!type)
    return false;
  const auto [element, shape] = getElementAndShape(type);
  *info = {.text = module->keep(type),
           .element = element ? module->keep(element) : nullptr,
           .shape = shape.data(),
           .rank = shape.size()};
  return true;
}

bool tileOpPrint(TileModule module, TileOp handle, uint32_t flags,
                 TileWriter writer, void *userData) {
  const Call call(*module);
  Operation *op = call.unwrap(handle);
  if (!op)
    return false;
  std::string text;
  llvm::raw_string_ostream stream(text);
  op->print(stream, OpPrintingFlags()
                        .enableDebugInfo(flags & TILE_PRINT_LOCATIONS)
                        .printGenericOpForm(flags & TILE_PRINT_GENERIC));
  writer(text.data(), text.size(), userData);
  return true;
}
