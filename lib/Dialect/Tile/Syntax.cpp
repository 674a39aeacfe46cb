#include "Dialect/Tile/Syntax.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

ParseResult tile::parsePredicate(OpAsmParser &parser, Attribute &predicate) {
  SMLoc loc = parser.getCurrentLocation();
  if (succeeded(parser.parseOptionalKeyword(DivByAttr::getMnemonic())))
    predicate = DivByAttr::parse(parser, {});
  else if (succeeded(parser.parseOptionalKeyword(BoundedAttr::getMnemonic())))
    predicate = BoundedAttr::parse(parser, {});
  else if (succeeded(
               parser.parseOptionalKeyword(SameElementsAttr::getMnemonic())))
    predicate = SameElementsAttr::parse(parser, {});
  else
    return parser.emitError(loc, "expected div_by, bounded or same_elements");
  return success(predicate != nullptr);
}

void tile::printPredicate(OpAsmPrinter &printer, Operation *,
                          Attribute predicate) {
  llvm::TypeSwitch<Attribute>(predicate)
      .Case<DivByAttr, BoundedAttr, SameElementsAttr>([&](auto attr) {
        printer << attr.getMnemonic();
        attr.print(printer);
      });
}

ParseResult tile::parseOrdering(OpAsmParser &parser, MemoryOrderAttr &order,
                                MemoryScopeAttr &scope) {
  FailureOr<MemoryOrder> parsed = FieldParser<MemoryOrder>::parse(parser);
  if (failed(parsed))
    return failure();
  order = MemoryOrderAttr::get(parser.getContext(), *parsed);
  if (*parsed == MemoryOrder::Weak) {
    SMLoc loc = parser.getCurrentLocation();
    for (uint32_t number = 0; number <= getMaxEnumValForMemoryScope(); ++number)
      if (succeeded(parser.parseOptionalKeyword(
              stringifyMemoryScope(static_cast<MemoryScope>(number)))))
        return parser.emitError(loc, "order weak takes no scope");
    return success();
  }
  FailureOr<MemoryScope> parsedScope = FieldParser<MemoryScope>::parse(parser);
  if (failed(parsedScope))
    return failure();
  scope = MemoryScopeAttr::get(parser.getContext(), *parsedScope);
  return success();
}

void tile::printOrdering(OpAsmPrinter &printer, Operation *,
                         MemoryOrderAttr order, MemoryScopeAttr scope) {
  printer << stringifyMemoryOrder(order.getValue());
  if (scope)
    printer << ' ' << stringifyMemoryScope(scope.getValue());
}
