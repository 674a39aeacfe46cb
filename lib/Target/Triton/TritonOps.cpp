#include "Target/Triton/TritonOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

#include "Target/Triton/TritonDialect.cpp.inc"
#include "Target/Triton/TritonEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "Target/Triton/TritonTypes.cpp.inc"

#define GET_OP_CLASSES
#include "Target/Triton/TritonOps.cpp.inc"

void tt::TritonDialect::initialize() {
  addTypes<DescriptorType>();
  addOperations<
#define GET_OP_LIST
#include "Target/Triton/TritonOps.cpp.inc"
      >();
}

static Type parsePointer(AsmParser &parser) {
  const SMLoc start = parser.getCurrentLocation();
  Type pointee;
  int space = 1;
  if (parser.parseLess() || parser.parseType(pointee) ||
      (succeeded(parser.parseOptionalComma()) && parser.parseInteger(space)) ||
      parser.parseGreater())
    return {};
  if (isa<TensorType>(pointee)) {
    parser.emitError(start, "block pointers are gone after Triton's 'ttir' "
                            "stage, which is the one that Tile reads");
    return {};
  }
  if (space != 0 && space != 1) {
    parser.emitError(start, "the address space must be 0 or 1, but is ")
        << space;
    return {};
  }
  return parser.getChecked<PointerType>(start, parser.getContext(), pointee);
}

Type tt::TritonDialect::parseType(DialectAsmParser &parser) const {
  if (succeeded(parser.parseOptionalKeyword("ptr")))
    return parsePointer(parser);
  if (succeeded(parser.parseOptionalKeyword(DescriptorType::getMnemonic())))
    return DescriptorType::parse(parser);
  parser.emitError(parser.getNameLoc(), "expected !tt.ptr or !tt.tensordesc");
  return {};
}

void tt::TritonDialect::printType(Type type, DialectAsmPrinter &printer) const {
  printer << DescriptorType::getMnemonic();
  cast<DescriptorType>(type).print(printer);
}

Type tt::DescriptorType::parse(AsmParser &parser) {
  const SMLoc start = parser.getCurrentLocation();
  RankedTensorType block;
  if (parser.parseLess() || parser.parseType(block) || parser.parseGreater())
    return {};
  auto refuse = [&] { return parser.emitError(start); };
  auto type = get(parser.getContext(), block);
  if (failed(verifyTileType(refuse, block.clone(type.getElement()))))
    return {};
  if (block.getRank() == 0 || !type.getElement().isIntOrFloat() ||
      getStorageBits(type.getElement()) < 8) {
    refuse() << "a block has an axis, and numbers of a byte or more";
    return {};
  }
  return type;
}

void tt::DescriptorType::print(AsmPrinter &printer) const {
  printer << '<' << getBlock() << '>';
}

Type tt::DescriptorType::getElement() const {
  Type element = getBlock().getElementType();
  return element.isInteger()
             ? IntegerType::get(getContext(), element.getIntOrFloatBitWidth())
             : element;
}

ParseResult tt::FuncOp::parse(OpAsmParser &parser, OperationState &result) {
  auto buildType = [](Builder &builder, ArrayRef<Type> inputs,
                      ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(inputs, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false,
      getFunctionTypeAttrName(result.name), buildType,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void tt::FuncOp::print(OpAsmPrinter &printer) {
  printer.printGenericOp(*this, /*printOpName=*/false);
}

LogicalResult tt::FuncOp::verify() {
  const size_t count = getBody().getNumArguments();
  if (getBody().getArgumentTypes() != getFunctionType().getInputs() ||
      (getArgAttrs() && getArgAttrs()->size() != count))
    return emitOpError("has a type, attributes and a body that disagree on "
                       "its parameters");
  return success();
}
