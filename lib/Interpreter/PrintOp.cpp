// `tile.print_tko`.

#include "Dialect/Tile/PrintFormat.h"
#include "Interpreter/Semantics.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

constexpr unsigned kMaxFieldWidth = 4096;

/// Text without specifiers, in which `%%` stands for `%`.
static void printText(raw_ostream &stream, StringRef text) {
  llvm::interleave(llvm::split(text, "%%"), stream, "%");
}

static bool isTooWide(StringRef specifier) {
  auto isAboveLimit = [](StringRef field) {
    const StringRef digits = field.take_while(llvm::isDigit);
    unsigned number = 0;
    return !digits.empty() &&
           (digits.getAsInteger(10, number) || number > kMaxFieldWidth);
  };
  return llvm::any_of(llvm::split(specifier.ltrim("%-+ #0"), '.'),
                      isAboveLimit);
}

/// The element's type decides its width, whatever the specifier's length says.
static void printElement(raw_ostream &stream, StringRef specifier, Type type,
                         uint64_t bits) {
  const char letter = specifier.back();
  const std::string flags = specifier.drop_back().rtrim("hl").str();
  const std::string plain = flags + letter;
  const std::string wide = flags + "ll" + letter;
  const unsigned width = getWidth(type);
  if (isa<FloatType>(getElementTypeOrSelf(type)))
    stream << llvm::format(plain.c_str(), getFormat(type).toDouble(bits));
  else if (letter == 'c')
    stream << llvm::format(plain.c_str(), static_cast<int>(bits));
  else if (letter == 'p')
    stream << llvm::format_hex(bits, 0);
  else if ((letter == 'd' || letter == 'i') && width > 1)
    stream << llvm::format(wide.c_str(), llvm::SignExtend64(bits, width));
  else
    stream << llvm::format(wide.c_str(), bits);
}

static LogicalResult printString(PrintOp op, TileBlock &block,
                                 StringRef specifier, Lane next) {
  const Memory &memory = block.launch.memory;
  for (std::string text;; ++next.address) {
    if (auto fault = memory.check(next, CHAR_BIT, /*writes=*/false, &block))
      return block.fail(op) << "reads " << memory.describe(next.address)
                            << ", which is " << fault->reason;
    text += static_cast<char>(memory.read(next, CHAR_BIT));
    if (text.back())
      continue;
    block.launch.output << llvm::format(
        (specifier.drop_back().rtrim("hl") + "s").str().c_str(), text.c_str());
    return success();
  }
}

static LogicalResult runPrint(PrintOp op, TileBlock &block) {
  raw_ostream &stream = block.launch.output;
  StringRef format = op.getFormat();
  for (const Value argument : op.getArgs()) {
    const StringRef start = format;
    const StringRef specifier = takeSpecifier(format);
    if (isTooWide(specifier))
      return block.fail(op) << "has the specifier '" << specifier
                            << "', and the limit for a width or precision is "
                            << kMaxFieldWidth;
    printText(stream, start.drop_back(specifier.size() + format.size()));
    const Elements &elements = block.get(argument);
    if (specifier.back() == 's') {
      if (failed(printString(op, block, specifier, {elements[0], 0})))
        return failure();
      continue;
    }
    printNested(stream, getTileShape(argument.getType()), [&](int64_t i) {
      printElement(stream, specifier, argument.getType(), elements[i]);
    });
  }
  printText(stream, format);
  block.passToken(op);
  return success();
}

void interp::addPrintOp(Semantics &semantics) { semantics.add(runPrint); }
