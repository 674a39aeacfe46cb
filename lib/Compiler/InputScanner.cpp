// Checks the limits on MLIR text in one pass, which is far quicker than
// parsing.

#include "Compiler/InputLimits.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::tile;

/// The parser recurses once for each operator of an affine expression.
static constexpr size_t kMaxOperators = 512;
/// It takes time quadratic in the length of a number or a shape.
static constexpr size_t kMaxNumberBytes = 1024;

static constexpr auto kIsWordByte = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view("abcdefghijklmnopqrstuvwxyz0123456789"
                                       "ABCDEFGHIJKLMNOPQRSTUVWXYZ_.$"))
    table[c] = true;
  return table;
}();

namespace {
/// Follows brackets, strings, comments, aliases and names, and nothing else.
/// What is malformed is left for the parser to report.
class TextScanner {
public:
  explicit TextScanner(StringRef text) : next(text.begin()), end(text.end()) {}

  /// The first limit that the text exceeds, or "". The scan stops there.
  std::string findExcess() {
    while (next != end && excess.empty())
      readToken();
    return excess;
  }
  const char *getPosition() const { return next; }

private:
  struct Bracket {
    char kind;
    size_t depth;
    /// Of the expression around it, up to the bracket.
    size_t operators;
  };

  void readToken();
  void readString();
  void readWord();
  void readAlias();
  void open(char kind);
  void close(char kind);
  void endAlias();
  void include(InputExtent part);
  void countOp();
  void countOperator();
  StringRef takeWord(bool withDashes);
  /// The next byte that is no space.
  char peek();

  const char *next;
  const char *const end;
  std::string excess;
  /// The file as a whole is like a region.
  std::vector<Bracket> brackets{{'{', 0, 0}};
  llvm::StringMap<InputExtent> aliases;
  /// The alias that is being defined, and what has been seen of it.
  StringRef alias;
  InputExtent extent;
  size_t ops = 0;
  size_t values = 0;
  size_t operators = 0;
};
} // namespace

char TextScanner::peek() {
  while (next != end && static_cast<uint8_t>(*next) <= ' ')
    ++next;
  return next == end ? '\0' : *next;
}

/// The first byte has been read.
StringRef TextScanner::takeWord(bool withDashes) {
  const char *start = next - 1;
  const bool *isWordByte = kIsWordByte.data();
  while (next != end && (isWordByte[static_cast<uint8_t>(*next)] ||
                         (withDashes && *next == '-')))
    ++next;
  return {start, static_cast<size_t>(next - start)};
}

void TextScanner::countOp() {
  // One more is the module around them.
  if (++ops > kMaxInputOps + 1)
    excess = describeOpLimit();
}

void TextScanner::countOperator() {
  if (brackets.back().kind != '{' && ++operators > kMaxOperators)
    excess = "an affine expression has more than " +
             std::to_string(kMaxOperators) + " operators";
}

void TextScanner::include(InputExtent part) {
  // Outside an alias, text is as large as it looks.
  if (alias.empty())
    extent = {};
  extent.include(part, brackets.back().depth);
  if (extent.isExcessive())
    excess = extent.describeExcess();
}

void TextScanner::readString() {
  while (next != end && *next != '"' && *next != '\n')
    next += *next == '\\' && next + 1 != end ? 2 : 1;
  if (next != end)
    ++next;
  // The generic form of an op.
  if (brackets.back().kind == '{' && peek() == '(')
    countOp();
}

void TextScanner::readWord() {
  const StringRef word = takeWord(/*withDashes=*/false);
  const char first = word.front();
  if (first == 'x' || (first >= '0' && first <= '9')) {
    if (word.size() > kMaxNumberBytes)
      excess = "a number or a shape is longer than " +
               std::to_string(kMaxNumberBytes) + " bytes";
  } else if (brackets.back().kind != '{') {
    if (word == "mod" || word == "floordiv" || word == "ceildiv")
      countOperator();
  } else if (word.contains('.') || word == "module" || word == "call" ||
             word == "return") {
    // The name of an op, unless it is that of an attribute.
    if (const char after = peek(); after != '=' && after != ',')
      countOp();
  }
}

/// Nothing marks the end of a definition. It is over at the latest where the
/// next one starts, where it is used, or where a value is named.
void TextScanner::endAlias() {
  if (!alias.empty())
    aliases[std::exchange(alias, {})] = extent;
}

void TextScanner::readAlias() {
  const StringRef name = takeWord(/*withDashes=*/true);
  const bool defines = brackets.size() == 1 && peek() == '=';
  if (defines || name == alias)
    endAlias();
  if (defines) {
    alias = name;
    extent = {};
  } else if (auto it = aliases.find(name); it != aliases.end()) {
    include(it->second);
  }
}

void TextScanner::open(char kind) {
  const Bracket outer = brackets.back();
  // A region of an op in generic form, `({`, is one level.
  const bool isSameLevel = kind == '{' && outer.kind == '(';
  brackets.push_back({kind, outer.depth + (isSameLevel ? 0 : 1), operators});
  include({});
}

void TextScanner::close(char kind) {
  // `<` and `>` also compare, so they need not match.
  while (kind != '>' && brackets.back().kind == '<')
    brackets.pop_back();
  if (brackets.size() > 1 && (kind != '>' || brackets.back().kind == '<'))
    brackets.pop_back();
  if (brackets.back().kind == '{')
    operators = 0;
}

void TextScanner::readToken() {
  switch (const char c = *next++) {
  case ' ':
  case '\n':
    break;
  case '"':
    return readString();
  case '#':
  case '!':
    return readAlias();
  case '%':
    endAlias();
    if (++values > kMaxInputValues)
      excess = describeValueLimit();
    [[fallthrough]];
  case '@':
  case '^':
    takeWord(/*withDashes=*/false);
    break;
  case '(':
  case '[':
  case '{':
  case '<':
    return open(c);
  case ')':
  case ']':
  case '}':
  case '>':
    return close(c);
  case ',':
    operators = brackets.back().operators;
    break;
  case '/':
    if (next != end && *next == '/')
      while (next != end && *next != '\n' && *next != '\r')
        ++next;
    break;
  case '-':
    if (next != end && *next == '>') {
      ++next;
      break;
    }
    [[fallthrough]];
  case '+':
  case '*':
    return countOperator();
  default:
    if (kIsWordByte[static_cast<uint8_t>(c)])
      readWord();
  }
}

LogicalResult tile::checkTextLimits(llvm::MemoryBufferRef text,
                                    MLIRContext &context) {
  constexpr size_t kMaxQuotedBytes = 1024;
  const StringRef all = text.getBuffer();
  TextScanner scanner(all);
  const std::string excess = scanner.findExcess();
  if (excess.empty())
    return success();
  const StringRef before = all.take_front(scanner.getPosition() - all.begin());
  const size_t lineStart = before.rfind('\n') + 1;
  // With no column, an error does not quote its line.
  const bool isLong =
      all.slice(lineStart, all.find('\n', lineStart)).size() > kMaxQuotedBytes;
  return emitError(FileLineColLoc::get(&context, text.getBufferIdentifier(),
                                       before.count('\n') + 1,
                                       isLong ? 0 : before.size() - lineStart),
                   excess);
}
