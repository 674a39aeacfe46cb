// Inline PTX. Triton names each register by a constraint, and packs narrow
// elements into words; `tile.inline_ptx` goes by the types of its operands.

#include "Target/Triton/Conversions.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

/// Null for a letter that names no register.
static Type getRegisterType(Builder &b, StringRef letter) {
  return llvm::StringSwitch<Type>(letter)
      .Case("b", b.getI1Type())
      .Cases({"c", "h"}, b.getI16Type())
      .Cases({"r", "n"}, b.getI32Type())
      .Cases({"l", "N"}, b.getI64Type())
      .Case("f", b.getF32Type())
      .Case("d", b.getF64Type())
      .Default(nullptr);
}

static unsigned getWidth(Value value) {
  return getValueBits(getElementTypeOrSelf(value));
}

/// How many of the `pack` elements of `value` share a register.
static int64_t countPerRegister(Value value, int64_t pack) {
  return std::clamp<int64_t>(32 / getWidth(value), 1, pack);
}

static Value packRegister(TileBuilder &b, ValueRange elements, Type type) {
  Value word;
  for (auto [number, element] : llvm::enumerate(elements)) {
    Value bits = b.toUnsigned(b.toBits(element), getValueBits(type));
    if (word)
      bits = arith::OrIOp::create(
          b, word,
          arith::ShLIOp::create(
              b, bits, b.fill(bits.getType(), number * getWidth(element))));
    word = bits;
  }
  return b.fromBits(word, type);
}

static Value unpackRegister(TileBuilder &b, Value word, int64_t number,
                            Type element) {
  const unsigned width = getValueBits(element);
  Value bits = b.toBits(word);
  if (number > 0)
    bits =
        arith::ShRUIOp::create(b, bits, b.fill(bits.getType(), number * width));
  return b.fromBits(b.toUnsigned(bits, width), element);
}

namespace {
struct Constraints {
  SmallVector<Type> outputs, inputs;
  /// Copies each input that must share a register with an output.
  std::string prologue;
  /// The inputs that the text takes as numbers.
  SmallVector<size_t> immediates;
};
} // namespace

static FailureOr<Constraints> parseConstraints(tt::InlineAsmOp op) {
  Builder b(op);
  Constraints parsed;
  for (StringRef text : llvm::split(op.getConstraints(), ',')) {
    text = text.trim();
    if (text.starts_with("~"))
      continue;
    const bool isOutput = text.consume_front("=");
    Type type = getRegisterType(b, text.ltrim('&'));
    if (size_t tied = 0; !isOutput && !text.getAsInteger(10, tied) &&
                         tied < parsed.outputs.size()) {
      type = parsed.outputs[tied];
      const unsigned width = getValueBits(type);
      parsed.prologue += llvm::formatv(
          "mov.{0} ${1}, ${2};\n", width == 1 ? "pred" : "b" + Twine(width),
          tied, parsed.outputs.size() + parsed.inputs.size());
    }
    if (!type)
      return op.emitOpError()
             << "has the constraint '" << text << "', which names no register";
    if (text == "n" && !isOutput)
      parsed.immediates.push_back(parsed.inputs.size());
    (isOutput ? parsed.outputs : parsed.inputs).push_back(type);
  }
  return parsed;
}

/// Triton's library spells PDL in PTX, but Tile has to order it with accesses.
static bool buildDependencyControl(TileBuilder &b, StringRef ptx) {
  Type token = b.getType<TokenType>();
  if (ptx == "griddepcontrol.wait; // dummy $0")
    WaitForPrerequisitesOp::create(b, token, Value());
  else if (ptx == "griddepcontrol.launch_dependents; // dummy $0")
    LaunchDependentsOp::create(b, token, Value());
  else
    return false;
  return true;
}

/// Whether `ptx` may have an address, a fence or a barrier.
static bool mayAffectMemory(StringRef ptx) {
  return llvm::any_of(std::array{"[", "fence", "bar", "griddepcontrol"},
                      [&](StringRef mark) { return ptx.contains(mark); });
}

static std::string replaceOperand(std::string ptx, size_t operand,
                                  const APInt &number) {
  const llvm::Regex use(llvm::formatv("\\${0}([^0-9]|$)", operand).str());
  while (use.match(ptx))
    ptx = use.sub(std::to_string(number.getSExtValue()) + "\\1", ptx);
  return ptx;
}

static Replacement convertInlineAsm(TileBuilder &b, tt::InlineAsmOp op) {
  const int64_t pack = op.getPackedElement();
  if (failed(checkPack(op, pack)) || failed(checkElementwise(op)))
    return failure();
  if (buildDependencyControl(b, op.getAsmString()))
    return b.zero(op.getType(0));
  // `tile.inline_ptx` takes no token.
  if (!op.getPure() && mayAffectMemory(op.getAsmString()))
    return op.emitOpError() << "accesses or orders memory, and Tile cannot "
                               "keep it in order with loads and stores";
  const FailureOr<Constraints> constraints = parseConstraints(op);
  if (failed(constraints))
    return failure();
  auto countRegisters = [&](ValueRange values) {
    size_t count = 0;
    for (Value value : values)
      count += pack / countPerRegister(value, pack);
    return count;
  };
  if (constraints->outputs.size() != countRegisters(op.getResults()) ||
      constraints->inputs.size() != countRegisters(op.getArgs()))
    return op.emitOpError()
           << "needs constraints for " << countRegisters(op.getResults())
           << " outputs and " << countRegisters(op.getArgs()) << " inputs";

  std::string text = constraints->prologue + op.getAsmString().str();
  Values inputs;
  for (Value argument : op.getArgs()) {
    const Values hands = deal(b, argument, pack);
    const int64_t step = countPerRegister(argument, pack);
    for (int64_t first = 0; first < pack; first += step) {
      if (llvm::is_contained(constraints->immediates, inputs.size())) {
        APInt number;
        Value scalar = getSplatValue(b, argument);
        if (!scalar || step > 1 ||
            !matchPattern(scalar, m_ConstantInt(&number)))
          return op.emitOpError(
              "has the constraint 'n' on what is not a constant word");
        text = replaceOperand(text, constraints->outputs.size() + inputs.size(),
                              number);
      }
      inputs.push_back(packRegister(b, ArrayRef(hands).slice(first, step),
                                    constraints->inputs[inputs.size()]));
    }
  }
  ArrayRef<int64_t> shape = getShapeOf(op.getResult(0));
  const int64_t rounds =
      llvm::divideCeilSigned(ShapedType::getNumElements(shape), pack);
  auto types = llvm::map_to_vector(constraints->outputs, [&](Type type) {
    return getTileType(pack == 1 ? shape : ArrayRef(rounds), type);
  });
  auto ptx = InlinePtxOp::create(b, types, text, inputs, op.getPure());

  Values results;
  ValueRange words = ptx.getResults();
  for (Value result : op.getResults()) {
    const int64_t step = countPerRegister(result, pack);
    Values hands;
    for (int64_t number : llvm::seq(pack))
      hands.push_back(unpackRegister(b, words[number / step], number % step,
                                     getElementTypeOrSelf(result)));
    words = words.drop_front(pack / step);
    results.push_back(collect(b, hands, shape));
  }
  return results;
}

void triton::addInlineAsm(Conversions &conversions) {
  conversions.add(convertInlineAsm);
}
