// Changes IR. MLIR's verifiers trust the ops around the one they check, so
// regions are built first and an op joins the module only if it verifies.

#include "CAPI/Handles.h"
#include "Compiler/InputLimits.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::capi;

/// Holds a block until its op exists. The verifier refuses it by this name.
static constexpr StringLiteral kPlaceholder = "builtin.unfinished_region";
/// What is built must stay within the nesting that input is limited to.
static constexpr unsigned kMaxBuiltDepth = 128;

static bool isPlaceholder(Operation *op) {
  return op && op->getName().getStringRef() == kPlaceholder;
}

namespace {
struct Place {
  Block *block;
  /// Null for the end.
  Operation *before;

  void insert(Operation *op) const {
    block->getOperations().insert(before ? before->getIterator() : block->end(),
                                  op);
  }
};
} // namespace

static Location toLocation(TileModule module, TileLocation location) {
  if (!location.file)
    return UnknownLoc::get(&module->context);
  return FileLineColLoc::get(&module->context, location.file, location.line,
                             location.column);
}

static FailureOr<Place> checkPlace(const Call &call, TilePlace given) {
  Place place{call.unwrap(given.block), nullptr};
  if (!place.block)
    return failure();
  if (given.before) {
    place.before = call.unwrap(given.before);
    if (!place.before)
      return failure();
    if (place.before->getBlock() != place.block)
      return call.fail() << "the op to insert before is in another block";
  } else if (!place.block->empty() &&
             place.block->back().hasTrait<OpTrait::IsTerminator>()) {
    return call.fail() << "the block has already ended with '"
                       << place.block->back().getName() << "'";
  }
  unsigned depth = 0;
  for (Operation *op = place.block->getParentOp(); op; op = op->getParentOp())
    if (++depth > kMaxBuiltDepth)
      return call.fail() << "regions are nested more than " << kMaxBuiltDepth
                         << " deep";
  return place;
}

/// Dominance between the blocks of one region is left to the verifier.
static bool isInScope(Value value, Place place) {
  while (place.block->getParent() != value.getParentRegion()) {
    Operation *parent = place.block->getParentOp();
    if (parent->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return false;
    place = {parent->getBlock(), parent};
  }
  Operation *definition = value.getDefiningOp();
  return !definition || definition->getBlock() != place.block ||
         !place.before || isPlaceholder(place.before) ||
         definition->isBeforeInBlock(place.before);
}

/// A terminator's verifier looks at the parent, so it waits for the real one.
static LogicalResult verifyInPlace(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>() && isPlaceholder(op->getParentOp()))
    return success();
  return success(succeeded(checkLinalgMapCount(op)) && succeeded(verify(op)));
}

static LogicalResult parseTypes(Call &call, ArrayRef<const char *> texts,
                                SmallVectorImpl<Type> &types) {
  for (const char *text : texts)
    if (!types.emplace_back(call.parseType(text)))
      return failure();
  return success();
}

/// An op would silently drop an attribute of its own that has the wrong kind.
static LogicalResult parseAttributes(Call &call, OperationName name,
                                     ArrayRef<TileNamedAttribute> given,
                                     NamedAttrList &attributes) {
  for (const TileNamedAttribute &attribute : given) {
    if (StringRef(attribute.name).empty())
      return call.fail() << "an attribute needs a name";
    const Attribute value = call.parseAttribute(attribute.text);
    if (!value)
      return failure();
    attributes.set(attribute.name, value);
  }
  return name.verifyInherentAttrs(
      attributes, [&] { return call.fail() << "'" << name << "' op "; });
}

TileBlock tileBlockCreate(TileModule module, TilePlace given,
                          const char *const *argumentTypes,
                          size_t argumentCount, TileLocation position) {
  Call call(*module);
  OperationState state(toLocation(module, position), kPlaceholder);
  call.blame(state.location);
  const FailureOr<Place> place = checkPlace(call, given);
  SmallVector<Type> types;
  if (failed(place) ||
      failed(parseTypes(call, {argumentTypes, argumentCount}, types)))
    return nullptr;
  Block &block = state.addRegion()->emplaceBlock();
  for (const Type type : types)
    block.addArgument(type, state.location);
  place->insert(Operation::create(state));
  return wrap(&block);
}

static LogicalResult addOperands(const Call &call, ArrayRef<TileValue> handles,
                                 Place place, OperationState &state) {
  for (auto [index, handle] : llvm::enumerate(handles)) {
    const Value value = call.unwrap(handle);
    if (!value)
      return failure();
    if (!isInScope(value, place)) {
      InFlightDiagnostic error = call.fail();
      error << "operand " << index << " of '" << state.name
            << "' is not in scope here";
      error.attachNote(value.getLoc()) << "it is defined here";
      return error;
    }
    state.operands.push_back(value);
  }
  return success();
}

/// For each region the placeholder of its block, or null.
static FailureOr<SmallVector<Operation *>>
findPlaceholders(const Call &call, ArrayRef<TileBlock> handles, Place place) {
  SmallVector<Operation *> placeholders;
  for (TileBlock handle : handles) {
    Block *block = handle ? call.unwrap(handle) : nullptr;
    if (handle && !block)
      return failure();
    Operation *parent = block ? block->getParentOp() : nullptr;
    if (parent &&
        (!isPlaceholder(parent) || parent->getBlock() != place.block ||
         llvm::is_contained(placeholders, parent)))
      return call.fail() << "a region takes a new block that was created "
                            "where its op is";
    placeholders.push_back(parent);
  }
  return placeholders;
}

TileOp tileOpCreate(TileModule module, TilePlace given,
                    const TileOpSpec *spec) {
  Call call(*module);
  const Location location = toLocation(module, spec->location);
  call.blame(location);
  module->context.getOrLoadDialect(StringRef(spec->name).split('.').first);
  const std::optional<RegisteredOperationName> name =
      RegisteredOperationName::lookup(spec->name, &module->context);
  if (!name) {
    call.fail() << "there is no op named '" << StringRef(spec->name) << "'";
    return nullptr;
  }
  OperationState state(location, *name);
  const FailureOr<Place> place = checkPlace(call, given);
  if (failed(place) ||
      failed(addOperands(call, {spec->operands, spec->operandCount}, *place,
                         state)) ||
      failed(parseTypes(call, {spec->resultTypes, spec->resultCount},
                        state.types)) ||
      failed(parseAttributes(call, *name,
                             {spec->attributes, spec->attributeCount},
                             state.attributes)))
    return nullptr;
  const FailureOr<SmallVector<Operation *>> placeholders =
      findPlaceholders(call, {spec->regions, spec->regionCount}, *place);
  if (failed(placeholders))
    return nullptr;

  for (Operation *placeholder : *placeholders)
    if (Region *region = state.addRegion(); placeholder)
      region->takeBody(placeholder->getRegion(0));
  Operation *op = Operation::create(state);
  place->insert(op);
  for (Operation *placeholder : *placeholders)
    if (placeholder)
      module->bury(placeholder);
  if (succeeded(verifyInPlace(op)))
    return wrap(op);
  module->bury(op);
  return nullptr;
}

bool tileOpSetAttribute(TileModule module, TileOp handle, const char *name,
                        const char *text) {
  Call call(*module);
  Operation *op = call.unwrap(handle);
  if (!op)
    return false;
  call.blame(op->getLoc());
  NamedAttrList given;
  if (text && failed(parseAttributes(call, op->getName(),
                                     TileNamedAttribute{name, text}, given)))
    return false;
  const auto key = StringAttr::get(&module->context, name);
  const auto put = [&](Attribute value) {
    if (value)
      op->setAttr(key, value);
    else
      op->removeAttr(key);
    // Accessors take it that an attribute with a default is never missing.
    op->getName().populateDefaultProperties(op->getPropertiesStorage());
  };
  const Attribute before = op->getAttr(key);
  put(given.get(key));
  if (succeeded(verifyInPlace(op)))
    return true;
  put(before);
  return false;
}

bool tileOpErase(TileModule module, TileOp handle) {
  Call call(*module);
  Operation *op = call.unwrap(handle);
  if (!op)
    return false;
  call.blame(op->getLoc());
  if (!op->getBlock()) {
    call.fail() << "a module's own op cannot be erased";
    return false;
  }
  if (!op->use_empty()) {
    InFlightDiagnostic error = call.fail();
    error << "'" << op->getName() << "' cannot be erased: a result is in use";
    error.attachNote(op->user_begin()->getLoc()) << "it is used here";
    return false;
  }
  module->bury(op);
  return true;
}

bool tileValueReplaceUses(TileModule module, TileValue handle,
                          TileValue otherHandle) {
  const Call call(*module);
  Value value = call.unwrap(handle);
  const Value other = call.unwrap(otherHandle);
  if (!value || !other)
    return false;
  if (value.getType() != other.getType()) {
    call.fail() << "a value of type " << other.getType()
                << " cannot replace one of type " << value.getType();
    return false;
  }
  if (value != other)
    value.replaceUsesWithIf(other, [&](OpOperand &use) {
      return isInScope(other, {use.getOwner()->getBlock(), use.getOwner()});
    });
  return true;
}
