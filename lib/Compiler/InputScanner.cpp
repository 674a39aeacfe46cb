// Checks the limits on MLIR text in one pass, which is far quicker than
// parsing. It follows brackets, strings, comments, aliases and names, and
// leaves what is malformed for the parser to report.

#include "Compiler/InputLimits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::tile;

/// The parser recurses once for each operator of an affine expression.
static constexpr size_t kMaxOperators = 512;
/// It takes time quadratic in the length of a number or a shape.
static constexpr size_t kMaxNumberBytes = 1024;

static bool isWordByte(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$';
}

namespace {
struct Bracket {
  char kind;
  size_t depth;
  /// Of the expression around it, up to the bracket.
  size_t operators;
};

struct TextScanner {
  StringRef rest;
  /// The first limit that the text exceeds.
  std::string excess;
  /// The file as a whole is like a region.
  std::vector<Bracket> brackets{{'{', 0, 0}};
  llvm::StringMap<InputExtent> aliases;
  /// The alias that is being defined. Nothing marks its end, which is at the
  /// latest where the next starts, where it is used, or where a value is named.
  InputExtent *alias = nullptr;
  size_t ops = 0, values = 0, operators = 0;

  bool isInRegion() const { return brackets.back().kind == '{'; }

  /// The next byte that is no space.
  char peek() {
    rest = rest.ltrim();
    return rest.empty() ? '\0' : rest.front();
  }

  /// The byte just read, and those after it that belong to it.
  StringRef takeWord(bool withDashes = false) {
    const char *start = rest.begin() - 1;
    while (!rest.empty() &&
           (isWordByte(rest[0]) || (withDashes && rest[0] == '-')))
      rest = rest.drop_front();
    return {start, static_cast<size_t>(rest.begin() - start)};
  }

  void countOp() {
    // One more is the module around them.
    if (++ops > kMaxInputOps + 1)
      excess = describeOpLimit();
  }

  void countOperator() {
    if (!isInRegion() && ++operators > kMaxOperators)
      excess = "an affine expression has more than " +
               std::to_string(kMaxOperators) + " operators";
  }

  void include(InputExtent part) {
    // Outside an alias, text is as large as it looks.
    InputExtent alone;
    InputExtent &whole = alias ? *alias : alone;
    whole.include(part, brackets.back().depth);
    if (whole.isExcessive())
      excess = whole.describeExcess();
  }

  void readWord(StringRef word) {
    if (word.front() == 'x' || llvm::isDigit(word.front())) {
      if (word.size() > kMaxNumberBytes)
        excess = "a number or a shape is longer than " +
                 std::to_string(kMaxNumberBytes) + " bytes";
    } else if (word == "mod" || word == "floordiv" || word == "ceildiv") {
      countOperator();
    } else if (word.contains('.') || word == "module" || word == "call" ||
               word == "return") {
      // The name of an op, unless it is that of an attribute.
      if (isInRegion() && peek() != '=' && peek() != ',')
        countOp();
    }
  }

  void readAlias(StringRef name) {
    if (brackets.size() == 1 && peek() == '=') {
      alias = &(aliases[name] = {});
    } else if (auto it = aliases.find(name); it != aliases.end()) {
      if (alias == &it->second)
        alias = nullptr;
      include(it->second);
    }
  }

  void readToken() {
    const char c = rest.front();
    rest = rest.drop_front();
    if (isWordByte(c)) {
      readWord(takeWord());
    } else if (c == '#' || c == '!') {
      readAlias(takeWord(/*withDashes=*/true));
    } else if (c == '@' || c == '^') {
      takeWord();
    } else if (c == '%') {
      takeWord();
      alias = nullptr;
      if (++values > kMaxInputValues)
        excess = describeValueLimit();
    } else if (c == '"') {
      while (!rest.empty() && !rest.consume_front("\"") && rest[0] != '\n')
        rest = rest.substr(rest[0] == '\\' ? 2 : 1);
      // The generic form of an op.
      if (isInRegion() && peek() == '(')
        countOp();
    } else if (c == '(' || c == '[' || c == '{' || c == '<') {
      // A region of an op in generic form, `({`, is one level.
      const size_t step = c == '{' && brackets.back().kind == '(' ? 0 : 1;
      brackets.push_back({c, brackets.back().depth + step, operators});
      include({});
    } else if (c == ')' || c == ']' || c == '}' || c == '>') {
      // `<` and `>` also compare, so they need not match.
      while (c != '>' && brackets.back().kind == '<')
        brackets.pop_back();
      if (brackets.size() > 1 && (c != '>' || brackets.back().kind == '<'))
        brackets.pop_back();
      if (isInRegion())
        operators = 0;
    } else if (c == ',') {
      operators = brackets.back().operators;
    } else if (c == '/' && rest.starts_with("/")) {
      rest = rest.substr(rest.find_first_of("\n\r"));
    } else if (c == '+' || c == '*' || (c == '-' && !rest.consume_front(">"))) {
      countOperator();
    }
  }
};
} // namespace

LogicalResult tile::checkTextLimits(llvm::MemoryBufferRef text,
                                    MLIRContext &context) {
  constexpr size_t kMaxQuotedBytes = 1024;
  const StringRef all = text.getBuffer();
  TextScanner scanner{all};
  while (!scanner.rest.empty() && scanner.excess.empty())
    scanner.readToken();
  if (scanner.excess.empty())
    return success();
  const StringRef before = all.drop_back(scanner.rest.size());
  const size_t lineStart = before.rfind('\n') + 1;
  // With no column, an error does not quote its line.
  const bool isLong =
      all.slice(lineStart, all.find('\n', lineStart)).size() > kMaxQuotedBytes;
  return emitError(FileLineColLoc::get(&context, text.getBufferIdentifier(),
                                       before.count('\n') + 1,
                                       isLong ? 0 : before.size() - lineStart),
                   scanner.excess);
}
