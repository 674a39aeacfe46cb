#include "Dialect/Tile/Checks.h"
#include "Dialect/Tile/PrintFormat.h"
#include "mlir/Interfaces/FunctionImplementation.h"

using namespace mlir;
using namespace mlir::tile;

void EntryOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                    TypeRange parameters) {
  buildWithEntryBlock(builder, state, name,
                      builder.getFunctionType(parameters, {}), {}, parameters);
}

ParseResult EntryOp::parse(OpAsmParser &parser, OperationState &result) {
  auto buildType = [](Builder &builder, ArrayRef<Type> inputs,
                      ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(inputs, results);
  };
  // With `tile` as the default dialect, its ops would print without their name.
  const ScopedDiagnosticHandler explain(
      parser.getContext(), [](Diagnostic &error) {
        if (StringRef(error.str()).contains("custom op 'return'"))
          error << "(a kernel ends with 'tile.return')";
        return failure();
      });
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false,
      getFunctionTypeAttrName(result.name), buildType,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void EntryOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

LogicalResult EntryOp::verify() {
  if (!getResultTypes().empty())
    return emitOpError() << "a kernel must have no results, but has "
                         << getResultTypes().size();
  for (auto [number, type] : llvm::enumerate(getArgumentTypes())) {
    if (isa<TensorType>(type) || !isScalarOrTile(type))
      return emitOpError() << "parameter " << number
                           << " must be a number or a pointer, but is " << type;
    if (failed(verifyTileType([&] { return emitOpError(); }, type)))
      return failure();
    Attribute mark = getArgAttr(number, kNoAliasAttr);
    if (mark && !isa<UnitAttr, BoolAttr>(mark))
      return emitOpError() << kNoAliasAttr << " of parameter " << number
                           << " must be true, false or have no value, but is "
                           << mark;
  }
  return verifyHints(*this, {Hint::ClusterSize, Hint::Warps, Hint::Occupancy});
}

static void nameAxes(Operation *op, StringRef prefix,
                     OpAsmSetValueNameFn setName) {
  for (auto [result, axis] : llvm::zip(op->getResults(), StringRef("xyz")))
    setName(result, (prefix + Twine(axis)).str());
}

void GetTileBlockIdOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  nameAxes(*this, "block_", setName);
}

void GetNumTileBlocksOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  nameAxes(*this, "grid_", setName);
}

Value AssumeOp::getViewSource() { return getValue(); }

LogicalResult AssumeOp::verify() {
  Type type = getValue().getType();
  Type element = getElementTypeOrSelf(type);
  size_t rank = getTileShape(type).size();
  if (auto divBy = dyn_cast<DivByAttr>(getPredicate())) {
    if (isa<FloatType>(element))
      return emitOpError() << "div_by holds of integers, pointers and tensor "
                              "views, but the value is "
                           << type;
    std::optional<int64_t> along = divBy.getAlong();
    return along ? verifyAxis([&] { return emitOpError(); }, *along, rank)
                 : success();
  }
  if (auto same = dyn_cast<SameElementsAttr>(getPredicate()))
    return verifyCount(*this, "runs", same.getRuns().size(), rank,
                       "one for each axis");
  if (!element.isIntOrIndex())
    return emitOpError() << "bounded holds of integers, but the value is "
                         << type;
  return success();
}

StringRef tile::takeSpecifier(StringRef &format) {
  do
    format = format.substr(format.find('%'));
  while (format.consume_front("%%"));
  StringRef rest = format.substr(1).ltrim("-+ #0").ltrim("0123456789");
  if (rest.consume_front("."))
    rest = rest.ltrim("0123456789");
  rest = rest.ltrim("hl").substr(1);
  StringRef specifier = format.drop_back(rest.size());
  format = rest;
  return specifier;
}

LogicalResult PrintOp::verify() {
  SmallVector<StringRef> specifiers;
  for (StringRef format = getFormat(); !format.empty();)
    if (StringRef specifier = takeSpecifier(format); !specifier.empty())
      specifiers.push_back(specifier);
  if (failed(verifyCount(*this, "operands", getArgs().size(), specifiers.size(),
                         "one for each specifier")))
    return failure();
  for (auto [specifier, type] : llvm::zip(specifiers, getArgs().getTypes())) {
    Type element = getElementTypeOrSelf(type);
    auto pointer = dyn_cast<PointerType>(type);
    bool isString = pointer && pointer.getPointee().isInteger(8);
    StringRef letters = isa<FloatType>(element)     ? "aAeEfFgG"
                        : isString                  ? "spdiuoxX"
                        : isa<PointerType>(element) ? "pdiuoxX"
                                                    : "cdiuoxX";
    if (!letters.contains(specifier.back()))
      return emitOpError() << "the specifier for " << element
                           << " must end in one of '" << letters
                           << "', but is '" << specifier << "'";
  }
  return success();
}

LogicalResult GlobalOp::verify() {
  auto value = dyn_cast<DenseIntOrFPElementsAttr>(getValue());
  ShapedType type = getValue().getShapedType();
  if (!value || type.getRank() != 1 || type.getNumElements() == 0)
    return emitOpError() << "the value must be dense, of rank 1 and not empty, "
                            "but has type "
                         << type;
  if (failed(PointerType::verify([&] { return emitOpError(); },
                                 type.getElementType())))
    return failure();
  IntegerAttr alignment = getAlignmentAttr();
  return alignment
             ? verifyAlignment(*this, alignment.getInt(), type.getElementType())
             : success();
}

LogicalResult GetGlobalOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *symbol = symbols.lookupNearestSymbolFrom(*this, getNameAttr());
  if (!symbol || isa<FunctionOpInterface>(symbol))
    return emitOpError() << getNameAttr() << " is not a module variable";
  // The lowering may have turned the variable into another dialect's.
  auto global = dyn_cast<GlobalOp>(symbol);
  if (!global)
    return success();
  return verifyElement(*this, "the pointee", getPointeeTile(getType()),
                       global.getValue().getElementType());
}
