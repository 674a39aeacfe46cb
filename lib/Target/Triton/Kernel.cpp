// The grid, and what a kernel tells the host.

#include "Target/Triton/Conversions.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

template <typename From, typename To>
static Replacement convertGrid(TileBuilder &b, From op) {
  return To::create(b)->getResult(llvm::to_underlying(op.getAxis()));
}

static Replacement convertAssert(TileBuilder &b, tt::AssertOp op) {
  AssertOp::create(b, op.getCondition(), op.getMessage());
  return Values();
}

static std::string getSpecifier(Type element, bool isHex, bool isSigned) {
  if (isa<PointerType>(element))
    return "%p";
  if (isHex)
    return llvm::formatv("0x%0{0}x",
                         llvm::divideCeil(getValueBits(element), 4));
  if (isa<FloatType>(element))
    return "%f";
  return isSigned ? "%i" : "%u";
}

/// Prints a line that starts with the tile block's place in the grid.
static void printLine(TileBuilder &b, const Twine &format, ValueRange values) {
  Values arguments(GetTileBlockIdOp::create(b)->getResults());
  llvm::append_range(arguments, values);
  PrintOp::create(b, b.getType<TokenType>(),
                  ("pid (%u, %u, %u)" + format + "\n").str(), arguments,
                  nullptr);
}

/// A line for each element, with its coordinates, as Triton prints them.
static void printElements(TileBuilder &b, Value tile, const Twine &format) {
  ArrayRef<int64_t> shape = getShapeOf(tile);
  Type i32 = b.getI32Type();
  const OpBuilder::InsertionGuard guard(b);
  Values values;
  SmallVector<std::string> fields;
  for (int64_t side : shape) {
    Value bounds[] = {b.zero(i32), b.fill(i32, side), b.fill(i32, 1)};
    auto loop = scf::ForOp::create(b, bounds[0], bounds[1], bounds[2]);
    b.setInsertionPointToStart(loop.getBody());
    values.push_back(loop.getInductionVar());
    fields.push_back(llvm::formatv("%{0}u", std::to_string(side - 1).size()));
  }
  if (!shape.empty()) {
    Type single = getTileType(SmallVector<int64_t>(shape.size(), 1),
                              getElementTypeOrSelf(tile));
    tile = b.reshape(ExtractOp::create(b, single, tile, values), {});
  }
  values.push_back(tile);
  printLine(b, " idx (" + llvm::join(fields, ", ") + ")" + format, values);
}

static Replacement convertPrint(TileBuilder &b, tt::PrintOp op) {
  if (op.getIsSigned().size() != op.getArgs().size())
    return op.emitOpError("needs an entry of 'isSigned' for each operand");
  const std::string prefix = llvm::join(llvm::split(op.getPrefix(), '%'), "%%");
  if (op.getArgs().empty())
    printLine(b, prefix, {});
  for (auto [number, tile] : llvm::enumerate(op.getArgs())) {
    Type element = getElementTypeOrSelf(tile);
    std::string label;
    if (op.getArgs().size() > 1)
      label = llvm::formatv("(operand {0}) ", number);
    printElements(
        b, op.getHex() && isa<FloatType>(element) ? b.toBits(tile) : tile,
        prefix + label +
            getSpecifier(element, op.getHex(), op.getIsSigned()[number] != 0));
  }
  return Values();
}

void triton::addKernelOps(Conversions &conversions) {
  conversions.add(convertGrid<tt::NumProgramsOp, GetNumTileBlocksOp>);
  conversions.add(convertGrid<tt::ProgramIdOp, GetTileBlockIdOp>);
  conversions.add(convertAssert);
  conversions.add(convertPrint);
}
