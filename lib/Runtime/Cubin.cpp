#include "Runtime/Cubin.h"
#include "Runtime/Errors.h"

#include <algorithm>
#include <cstring>

using namespace tilert;

[[noreturn]] static void failDamaged(const char *part) {
  fail(TILE_RT_INVALID_CUBIN, "the cubin is truncated or damaged: ", part,
       " is out of bounds. Compile or copy it again");
}

static std::string_view slice(std::string_view bytes, uint64_t offset,
                              uint64_t size, const char *part) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    failDamaged(part);
  return bytes.substr(offset, size);
}

template <typename Entry>
static std::vector<Entry> readTable(std::string_view bytes, uint64_t offset,
                                    uint64_t count, const char *part) {
  if (count == 0)
    return {};
  if (count > bytes.size())
    failDamaged(part);
  const std::string_view table =
      slice(bytes, offset, count * sizeof(Entry), part);
  std::vector<Entry> entries(count);
  std::memcpy(entries.data(), table.data(), table.size());
  return entries;
}

/// The table from a name on. Looking for the end of each name would take
/// quadratic time, as any number of them may share one long string.
static std::string_view findName(std::string_view names, uint64_t offset) {
  if (offset >= names.size() || names.back() != '\0')
    failDamaged("a name");
  return names.substr(offset);
}

[[noreturn]] static void failNotCubin(const char *reason) {
  fail(TILE_RT_INVALID_CUBIN, "this is not a cubin: ", reason,
       ". Make one with `tile-translate --tile-to-cubin` or `nvcc -cubin`");
}

Cubin::Cubin(std::string_view image) : image(image) {
  if (!image.starts_with(ELFMAG))
    failNotCubin("it does not start as an ELF file does");
  header = readTable<Elf64_Ehdr>(image, 0, 1, "its header").front();
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA)
    failNotCubin("it is an ELF file for another machine");
  if (header.e_shentsize != sizeof(Elf64_Shdr) ||
      (header.e_phnum && header.e_phentsize != sizeof(Elf64_Phdr)))
    failDamaged("the size of a table entry");

  // Counts and indices too large for the header are kept in section 0.
  const char *table = "its section table";
  const Elf64_Shdr first =
      readTable<Elf64_Shdr>(image, header.e_shoff, 1, table).front();
  sections = readTable<Elf64_Shdr>(
      image, header.e_shoff, header.e_shnum ? header.e_shnum : first.sh_size,
      table);
  const auto include = [&](uint64_t offset, uint64_t size) {
    if (size > 0)
      end = std::max(end, offset + size);
  };
  include(header.e_shoff, sections.size() * sizeof(Elf64_Shdr));
  const std::string_view names = getContents(
      header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx);
  for (size_t index = 1; index < sections.size(); ++index) {
    const Elf64_Shdr &section = sections[index];
    findName(names, section.sh_name);
    if (section.sh_link >= sections.size())
      failDamaged("a section number");
    // A processor-specific section may, like NOBITS, have a size and no bytes.
    const bool hasBytes =
        section.sh_type != SHT_NOBITS &&
        (section.sh_type < SHT_LOPROC || !(section.sh_flags & SHF_WRITE));
    if (hasBytes)
      include(section.sh_offset, getContents(index).size());
  }
  for (const Elf64_Phdr &segment : readTable<Elf64_Phdr>(
           image, header.e_phoff, header.e_phnum, "its segment table"))
    include(
        segment.p_offset,
        slice(image, segment.p_offset, segment.p_filesz, "a segment").size());
  include(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
}

std::string_view Cubin::getContents(size_t section) const {
  if (section >= sections.size())
    failDamaged("a section number");
  return slice(image, sections[section].sh_offset, sections[section].sh_size,
               "a section");
}

int Cubin::getComputeCapability() const {
  // EF_CUDA_SM and EF_CUDA_SM_MASK in LLVM's BinaryFormat/ELF.h.
  const int shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  return static_cast<int>(header.e_flags >> shift & 0xff);
}

std::optional<std::string_view> Cubin::findGlobal(std::string_view name) const {
  // An ELF file has one symbol table at most.
  const auto table =
      std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
  if (table == sections.end())
    return std::nullopt;
  const std::string terminated = std::string(name) + '\0';
  const std::string_view names = getContents(table->sh_link);
  for (const Elf64_Sym &symbol : readTable<Elf64_Sym>(
           image, table->sh_offset, table->sh_size / sizeof(Elf64_Sym),
           "its symbol table"))
    if (findName(names, symbol.st_name).starts_with(terminated))
      return slice(getContents(symbol.st_shndx), symbol.st_value,
                   symbol.st_size, "a global");
  return std::nullopt;
}
