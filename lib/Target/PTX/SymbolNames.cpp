#include "Target/PTX/SymbolNames.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"

using namespace mlir;

static constexpr StringLiteral kEscapePrefix = "__tile_x";

/// PTX ISA, "Identifiers", less the words that ptxas keeps for itself.
static bool isIdentifier(StringRef name) {
  static constexpr StringLiteral kReserved[] = {
      "_", "$", "A7", "WARP_SZ", "function_name", "inlined_at"};
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(
             name,
             [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; }) &&
         !llvm::is_contained(kReserved, name);
}

std::string tile::escapeSymbol(StringRef name) {
  if (isIdentifier(name) && !name.contains(kEscapePrefix))
    return name.str();
  return kEscapePrefix.str() + llvm::toHex(name);
}

std::string tile::unescapeSymbol(StringRef identifier) {
  std::string name;
  StringRef hex = identifier;
  if (hex.consume_front(kEscapePrefix) && llvm::tryGetFromHex(hex, name))
    return name;
  return identifier.str();
}

/// A symbol ends each string that holds it (`k`, `.text.k`, `.nv.info.k`) and
/// only gets shorter, so no offset into the table changes.
static void unescapeStrings(MutableArrayRef<char> table) {
  const StringRef text(table.data(), table.size());
  for (size_t start = text.find(kEscapePrefix); start != StringRef::npos;) {
    const StringRef identifier = text.slice(start, text.find('\0', start));
    std::string name = tile::unescapeSymbol(identifier);
    name.resize(identifier.size(), '\0');
    llvm::copy(name, table.begin() + start);
    start = text.find(kEscapePrefix, start + name.size());
  }
}

LogicalResult tile::unescapeCubinSymbols(std::string &cubin) {
  auto elf = llvm::expectedToOptional(llvm::object::ELF64LEFile::create(cubin));
  auto sections =
      elf ? llvm::expectedToOptional(elf->sections()) : std::nullopt;
  // The two tables end the file, so one that was cut short lacks either.
  if (!elf || !sections || !llvm::expectedToOptional(elf->program_headers()))
    return failure();
  for (const auto &section : *sections)
    if (section.sh_type == llvm::ELF::SHT_STRTAB &&
        llvm::expectedToOptional(elf->getSectionContents(section)))
      unescapeStrings({cubin.data() + section.sh_offset, section.sh_size});
  return success();
}
