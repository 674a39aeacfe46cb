// Tile IR bytecode is refused with an error, or it gives a valid module whose
// text can be read again.

#include "Harness.h"
#include "TileDialect/Target/TileIR.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/LEB128.h"

#include <random>

using namespace mlir;

/// A context keeps every type and attribute, so it is replaced now and then.
static MLIRContext &getContext() {
  constexpr unsigned kRunsPerContext = 2000;
  static std::optional<MLIRContext> context;
  static unsigned runs = 0;
  if (runs++ % kRunsPerContext == 0)
    context.emplace(MLIRContext::Threading::DISABLED)
        .printOpOnDiagnostic(false);
  return *context;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  MLIRContext &context = getContext();
  std::string errors;
  const ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &diagnostic) { errors += diagnostic.str(); });
  const OwningOpRef<ModuleOp> module = tile::importTileIR(
      {llvm::toStringRef(ArrayRef(data, size)), "input"}, &context, "sm_90a");
  expectThat(errors.empty() == static_cast<bool>(module),
             "an import gives either a module or an error");
  if (!module)
    return 0;

  std::string text;
  llvm::raw_string_ostream stream(text);
  module.get().print(stream, OpPrintingFlags().enableDebugInfo());
  if (!parseSourceString<ModuleOp>(text, &context))
    llvm::errs() << text << errors << '\n';
  expectThat(errors.empty(), "an imported module reads back from text");
  return 0;
}

namespace {
struct Section {
  uint8_t id;
  std::string bytes;
};
} // namespace

constexpr size_t kHeaderBytes = 12;
constexpr uint8_t kFunctionSection = 2;

/// As many as are whole.
static std::vector<Section> splitSections(StringRef file) {
  constexpr uint8_t kAligned = 0x80;
  llvm::DataExtractor reader(file, /*IsLittleEndian=*/true, 8);
  llvm::DataExtractor::Cursor cursor(kHeaderBytes);
  std::vector<Section> sections;
  while (const uint8_t header = reader.getU8(cursor)) {
    const uint64_t length = reader.getULEB128(cursor);
    if (header & kAligned) {
      const uint64_t alignment = reader.getULEB128(cursor);
      reader.skip(cursor, -cursor.tell() & (alignment - 1));
    }
    const StringRef bytes = reader.getBytes(cursor, length);
    if (cursor)
      sections.push_back({uint8_t(header & ~kAligned), bytes.str()});
  }
  llvm::consumeError(cursor.takeError());
  return sections;
}

static std::string withLength(StringRef bytes) {
  std::string result;
  llvm::raw_string_ostream stream(result);
  llvm::encodeULEB128(bytes.size(), stream);
  stream << bytes;
  return result;
}

static std::string mutate(StringRef bytes) {
  constexpr size_t kMaxGrowth = 64;
  std::string result = bytes.str() + std::string(kMaxGrowth, '\0');
  result.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(result.data()),
                                 bytes.size(), result.size()));
  return result;
}

/// The last kernel's body follows the first number that counts all the rest.
static std::string mutateLastBody(StringRef functions) {
  constexpr size_t kLengthBytes = 4;
  for (StringRef rest = functions; !rest.empty(); rest = rest.drop_front()) {
    unsigned width = 0;
    const uint64_t length = llvm::decodeULEB128(
        rest.bytes_begin(), &width, rest.take_front(kLengthBytes).bytes_end());
    if (length > 0 && length == rest.size() - width)
      return functions.drop_back(rest.size()).str() +
             withLength(mutate(rest.drop_front(width)));
  }
  return mutate(functions);
}

/// A change of length would end nearly every run at the container. So most
/// mutations stay within one section or body, and correct the lengths.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  std::minstd_rand random(seed);
  const StringRef file = llvm::toStringRef(ArrayRef(data, size));
  std::vector<Section> sections = splitSections(file);
  if (sections.empty() || random() % 8 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);

  auto chosen = llvm::find_if(sections, [](const Section &section) {
    return section.id == kFunctionSection;
  });
  if (chosen != sections.end() && random() % 2 == 0) {
    chosen->bytes = mutateLastBody(chosen->bytes);
  } else {
    std::string &bytes = sections[random() % sections.size()].bytes;
    bytes = mutate(bytes);
  }
  std::string result = file.take_front(kHeaderBytes).str();
  for (const Section &section : sections)
    result += static_cast<char>(section.id) + withLength(section.bytes);
  result += '\0';
  if (result.size() > maxSize)
    return LLVMFuzzerMutate(data, size, maxSize);
  llvm::copy(result, data);
  return result.size();
}
