#include "Compiler/InputLimits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

/// Of brackets in text, and of regions, attributes and types in bytecode.
static constexpr size_t kMaxDepth = 512;
/// Of one alias, attribute or type, with what it refers to written out.
static constexpr size_t kMaxExpandedSize = size_t{1} << 24;
/// The parser recurses once for each operator of an affine expression.
static constexpr size_t kMaxAffineBytes = 1024;

static std::string describeDepthLimit() {
  return "input is nested more than " + std::to_string(kMaxDepth) + " deep";
}

namespace {
struct Extent {
  size_t depth = 0;
  size_t size = 1;

  /// Adds a part that starts `offset` levels down.
  void include(Extent part, size_t offset) {
    depth = std::max(depth, offset + part.depth);
    size += part.size;
  }
  std::optional<std::string> findExcess() const {
    if (depth > kMaxDepth)
      return describeDepthLimit();
    if (size > kMaxExpandedSize)
      return "an attribute or type expands to more than " +
             std::to_string(kMaxExpandedSize) + " parts";
    return std::nullopt;
  }
};

/// Follows brackets, strings, comments and aliases, and nothing else. What is
/// malformed is left for the parser to report.
class TextScanner {
public:
  explicit TextScanner(StringRef text) : rest(text) {}

  /// The first limit that the text exceeds. `getRest` then starts there.
  std::optional<std::string> findExcess();
  StringRef getRest() const { return rest; }

private:
  void skipString();
  void readAlias();
  void readBracket(char c);
  void endAlias();
  StringRef takeWord(bool withDashes = false);

  StringRef rest;
  std::string openBrackets;
  llvm::StringMap<Extent> aliases;
  /// The alias that is being defined, and what has been seen of it.
  StringRef alias;
  Extent extent;
  /// Where the affine expression being read starts, and at what depth.
  const char *affineStart = nullptr;
  size_t affineDepth = 0;
};
} // namespace

void TextScanner::skipString() {
  size_t end = rest.find_first_of("\"\\\n", 1);
  while (end != StringRef::npos && rest[end] == '\\')
    end = rest.find_first_of("\"\\\n", end + 2);
  rest = rest.substr(std::min(end, rest.size()) + 1);
}

StringRef TextScanner::takeWord(bool withDashes) {
  auto continues = [&](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$' ||
           (withDashes && c == '-');
  };
  size_t size = 1;
  while (size < rest.size() && continues(rest[size]))
    ++size;
  StringRef word = rest.take_front(size);
  rest = rest.drop_front(size);
  return word;
}

/// Nothing marks the end of a definition. It is over at the latest where the
/// next one starts, where it is used, or where a value is named.
void TextScanner::endAlias() {
  if (!alias.empty())
    aliases[std::exchange(alias, {})] = extent;
}

void TextScanner::readAlias() {
  StringRef name = takeWord(/*withDashes=*/true);
  const bool defines = openBrackets.empty() && rest.ltrim().starts_with("=");
  if (defines || name == alias)
    endAlias();
  if (defines) {
    alias = name;
    extent = {};
  } else if (auto it = aliases.find(name); it != aliases.end()) {
    extent.include(it->second, openBrackets.size());
  }
}

void TextScanner::readBracket(char c) {
  if (c == '(' || c == '[' || c == '{' || c == '<') {
    openBrackets += c;
    extent.include({}, openBrackets.size());
    return;
  }
  // `<` and `>` also compare, so they need not match.
  while (c != '>' && openBrackets.ends_with('<'))
    openBrackets.pop_back();
  if (!openBrackets.empty() && (c != '>' || openBrackets.back() == '<'))
    openBrackets.pop_back();
  if (openBrackets.size() <= affineDepth)
    affineStart = nullptr;
}

std::optional<std::string> TextScanner::findExcess() {
  while (!rest.empty()) {
    const char c = rest.front();
    if (c == '"') {
      skipString();
    } else if (c == '#' || c == '!') {
      readAlias();
    } else if (llvm::isAlnum(c) || c == '@') {
      if (StringRef word = takeWord();
          word == "affine_map" || word == "affine_set") {
        affineStart = rest.begin();
        affineDepth = openBrackets.size();
      }
    } else if (c == '/' && rest.starts_with("//")) {
      rest = rest.substr(rest.find_first_of("\n\r"));
    } else if (c != '-' || !rest.consume_front("->")) {
      if (c != ' ' && StringRef("([{<>}])").contains(c))
        readBracket(c);
      if (c == '%')
        endAlias();
      rest = rest.drop_front();
    }

    // Outside an alias, text is as large as it looks.
    if (alias.empty())
      extent.size = 1;
    if (std::optional<std::string> excess = extent.findExcess())
      return excess;
    if (affineStart && rest.begin() > affineStart + kMaxAffineBytes)
      return "an affine expression is longer than " +
             std::to_string(kMaxAffineBytes) + " bytes";
  }
  return std::nullopt;
}

LogicalResult tile::checkTextLimits(llvm::MemoryBufferRef text,
                                    MLIRContext &context) {
  TextScanner scanner(text.getBuffer());
  std::optional<std::string> excess = scanner.findExcess();
  if (!excess)
    return success();
  StringRef before = text.getBuffer().drop_back(scanner.getRest().size());
  const size_t lineStart = before.rfind('\n') + 1;
  return emitError(FileLineColLoc::get(&context, text.getBufferIdentifier(),
                                       before.count('\n') + 1,
                                       before.size() - lineStart),
                   *excess);
}

/// Stops at the depth limit, which bounds its own recursion.
template <typename AttrOrType>
static Extent measure(AttrOrType element, size_t depth,
                      DenseMap<const void *, Extent> &known) {
  if (auto it = known.find(element.getAsOpaquePointer()); it != known.end())
    return it->second;
  Extent extent;
  auto include = [&](auto part) {
    if (!extent.findExcess())
      extent.include(depth < kMaxDepth ? measure(part, depth + 1, known)
                                       : Extent{kMaxDepth},
                     1);
  };
  element.walkImmediateSubElements(include, include);
  return known[element.getAsOpaquePointer()] = extent;
}

LogicalResult tile::checkNestingLimits(Operation *root) {
  DenseMap<const void *, Extent> known;
  SmallVector<std::pair<Operation *, size_t>> stack{{root, 0}};
  while (!stack.empty()) {
    auto [op, depth] = stack.pop_back_val();
    std::optional<std::string> excess = Extent{depth}.findExcess();
    auto check = [&](auto element) {
      if (!excess)
        excess = measure(element, 0, known).findExcess();
    };
    check(Attribute(op->getLoc()));
    check(Attribute(op->getAttrDictionary()));
    llvm::for_each(op->getResultTypes(), check);
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        llvm::for_each(block.getArgumentTypes(), check);
        for (Operation &child : block)
          stack.emplace_back(&child, depth + 1);
      }
    // The op's own location may be what is too deep to print.
    if (excess)
      return emitError(UnknownLoc::get(op->getContext()), *excess);
  }
  return success();
}
