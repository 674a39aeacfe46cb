// formula := name "(" name {"," name} ")" "=" sum
// sum     := product {("+" | "-") product}
// product := factor {("*" | "/") factor}
// factor  := number | name | [name] "(" sum ")" | "-" factor

#include "Parser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

/// The parser recurses once for each level.
static constexpr unsigned kMaxDepth = 256;

namespace {
/// Reads one line. A null `Value` means that an error has been reported.
class LineParser {
public:
  LineParser(ModuleOp module, StringRef file, unsigned number, StringRef line)
      : builder(OpBuilder::atBlockEnd(module.getBody())), file(file),
        number(number), line(line), rest(line.ltrim()) {}

  bool isAtEnd() const { return rest.empty() || rest.starts_with("#"); }
  LogicalResult parseFormula();

private:
  Location here() {
    return FileLineColLoc::get(builder.getContext(), file, number,
                               rest.data() - line.data() + 1);
  }
  StringRef take(size_t size) {
    const StringRef taken = rest.take_front(size);
    rest = rest.drop_front(size).ltrim();
    return taken;
  }
  /// A name or a number.
  StringRef takeWord() {
    auto continues = [](char c) {
      return llvm::isAlnum(c) || c == '_' || c == '.';
    };
    return take(rest.take_while(continues).size());
  }
  bool accept(char c) { return rest.starts_with(c) && !take(1).empty(); }
  LogicalResult expect(char c) {
    if (accept(c))
      return success();
    return emitError(here()) << "expected '" << c << "'";
  }
  static Value fail(Location loc, const Twine &message) {
    emitError(loc, message);
    return nullptr;
  }

  FailureOr<StringRef> parseName();
  template <typename First, typename Second>
  Value parseChain(char first, char second, Value (LineParser::*operand)());
  Value parseSum() {
    return parseChain<arith::AddFOp, arith::SubFOp>('+', '-',
                                                    &LineParser::parseProduct);
  }
  Value parseProduct() {
    return parseChain<arith::MulFOp, arith::DivFOp>('*', '/',
                                                    &LineParser::parseFactor);
  }
  Value parseFactor();
  Value call(Location loc, StringRef function, Value argument);

  OpBuilder builder;
  StringRef file;
  unsigned number;
  StringRef line;
  StringRef rest;
  llvm::StringMap<Value> inputs;
  unsigned depth = 0;
};
} // namespace

FailureOr<StringRef> LineParser::parseName() {
  if (rest.empty() || !llvm::isAlpha(rest.front()))
    return emitError(here(), "expected a name");
  return takeWord();
}

template <typename First, typename Second>
Value LineParser::parseChain(char first, char second,
                             Value (LineParser::*operand)()) {
  Value lhs = (this->*operand)();
  while (lhs) {
    const Location loc = here();
    const bool isFirst = accept(first);
    if (!isFirst && !accept(second))
      break;
    const Value rhs = (this->*operand)();
    if (!rhs)
      return nullptr;
    lhs = isFirst ? First::create(builder, loc, lhs, rhs).getResult()
                  : Second::create(builder, loc, lhs, rhs).getResult();
  }
  return lhs;
}

Value LineParser::call(Location loc, StringRef function, Value argument) {
  if (function == "exp")
    return math::ExpOp::create(builder, loc, argument);
  if (function == "sqrt")
    return math::SqrtOp::create(builder, loc, argument);
  if (function == "tanh")
    return math::TanhOp::create(builder, loc, argument);
  return fail(loc, "unknown function '" + function + "'");
}

Value LineParser::parseFactor() {
  const Location loc = here();
  const llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > kMaxDepth)
    return fail(loc, "nested more than " + Twine(kMaxDepth) + " deep");
  if (accept('-')) {
    const Value operand = parseFactor();
    return operand ? arith::NegFOp::create(builder, loc, operand) : Value();
  }
  const StringRef word = takeWord();
  if (accept('(')) {
    const Value inner = parseSum();
    if (!inner || failed(expect(')')))
      return nullptr;
    return word.empty() ? inner : call(loc, word, inner);
  }
  if (const Value input = inputs.lookup(word))
    return input;
  float value = 0;
  if (word.empty() || llvm::isAlpha(word.front()) ||
      !llvm::to_float(word, value))
    return fail(loc, "expected an input or a number");
  return arith::ConstantOp::create(builder, loc,
                                   builder.getF32FloatAttr(value));
}

LogicalResult LineParser::parseFormula() {
  const Location loc = here();
  const FailureOr<StringRef> name = parseName();
  if (failed(name) || failed(expect('(')))
    return failure();
  auto function = func::FuncOp::create(builder, loc, *name,
                                       builder.getFunctionType({}, {}));
  Block *body = builder.createBlock(&function.getBody());
  const Type f32 = builder.getF32Type();
  do {
    const Location inputLoc = here();
    const FailureOr<StringRef> input = parseName();
    if (failed(input))
      return failure();
    if (!inputs.try_emplace(*input, body->addArgument(f32, inputLoc)).second)
      return emitError(inputLoc) << "'" << *input << "' is named twice";
  } while (accept(','));
  function.setType(builder.getFunctionType(body->getArgumentTypes(), f32));

  if (failed(expect(')')) || failed(expect('=')))
    return failure();
  const Value result = parseSum();
  if (!result)
    return failure();
  if (!isAtEnd())
    return emitError(here(), "expected an operator or the end of the line");
  func::ReturnOp::create(builder, loc, result);
  return success();
}

OwningOpRef<ModuleOp> formula::parse(llvm::MemoryBufferRef source,
                                     MLIRContext &context) {
  context
      .loadDialect<arith::ArithDialect, func::FuncDialect, math::MathDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  bool isValid = true;
  for (llvm::line_iterator lines(source); !lines.is_at_eof(); ++lines) {
    StringRef line = *lines;
    line.consume_front("\xEF\xBB\xBF");
    LineParser parser(*module, source.getBufferIdentifier(),
                      lines.line_number(), line);
    if (!parser.isAtEnd() && failed(parser.parseFormula()))
      isValid = false;
  }
  if (!isValid || failed(verify(*module)))
    return nullptr;
  return module;
}
