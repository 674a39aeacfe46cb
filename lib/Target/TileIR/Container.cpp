#include "Target/TileIR/Container.h"
#include "TileDialect/Target/TileIR.h"

using namespace mlir;
using namespace mlir::tile::tileir;

static constexpr StringRef kMagic("\x7fTileIR\0", 8);

namespace {
enum Section : uint8_t {
  End,
  Strings,
  Functions,
  Debug,
  Constants,
  Types,
  Globals,
  Producer,
  NumSections
};
using Sections = std::array<std::optional<StringRef>, NumSections>;
} // namespace

bool tile::isTileIRBytecode(StringRef bytes) {
  return bytes.starts_with(kMagic);
}

static unsigned readMinorVersion(ByteReader &file, Reporter &reporter) {
  constexpr uint64_t kPreviewTag = 1;
  uint64_t major = file.readByte();
  uint64_t minor = file.readByte();
  uint64_t tag = file.readFixed(2);
  if (major != kMajorVersion || minor < kOldestMinorVersion ||
      minor > kNewestMinorVersion || tag > kPreviewTag)
    reporter.error() << "Tile IR bytecode version " << major << "." << minor
                     << (tag ? "." + std::to_string(tag) : "")
                     << " is not supported; have the front end write "
                     << kMajorVersion << "." << kOldestMinorVersion << " to "
                     << kMajorVersion << "." << kNewestMinorVersion;
  else if (tag == kPreviewTag)
    reporter.error() << "the Tile IR bytecode uses preview features, such as "
                        "calls of SIMT code, which are not supported";
  return minor;
}

static Sections readSections(ByteReader &file, Reporter &reporter) {
  constexpr uint64_t kAligned = 0x80;
  Sections sections;
  while (uint64_t header = file.readByte()) {
    uint64_t id = header & ~kAligned;
    uint64_t length = file.readVarint();
    if (header & kAligned)
      file.alignTo(file.readVarint());
    if (id == End || id >= NumSections || sections[id])
      reporter.malformed() << "section " << id << " is unknown or repeated";
    else
      sections[id] = file.readBytes(length);
  }
  file.expectEnd();
  if (!sections[Strings] || !sections[Functions])
    reporter.malformed() << "the string or function section is missing";
  return sections;
}

static void readDebugSection(StringRef bytes, Container &container,
                             Reporter &reporter) {
  ByteReader section(bytes, "the debug section", reporter);
  auto readIds = [&](SmallVector<uint64_t> &ids, unsigned width) {
    ids.resize(section.readCount(width));
    section.alignTo(width);
    for (uint64_t &id : ids)
      id = section.readFixed(width);
  };
  readIds(container.debugStarts, 4);
  readIds(container.debugIds, 8);
  container.debugStarts.push_back(container.debugIds.size());
  if (!llvm::is_sorted(container.debugStarts))
    reporter.malformed() << "the debug section has a function out of range";
  container.debugEntries = section.readTable(4);
}

Container Container::read(StringRef bytes, Reporter &reporter) {
  if (!isTileIRBytecode(bytes))
    reporter.error() << "the input is not Tile IR bytecode, which starts with "
                        "the bytes \\x7fTileIR\\0";
  ByteReader file(bytes, "the file", reporter);
  file.readBytes(kMagic.size());
  Container container;
  container.minorVersion = readMinorVersion(file, reporter);
  Sections sections = readSections(file, reporter);

  auto readTable = [&](Section id, StringRef what, unsigned offsetWidth) {
    std::optional<StringRef> section = sections[id];
    return section ? ByteReader(*section, what, reporter).readTable(offsetWidth)
                   : SmallVector<StringRef>();
  };
  container.strings = readTable(Strings, "the string section", 4);
  if (std::optional<StringRef> producer = sections[Producer]) {
    uint64_t id =
        ByteReader(*producer, "the producer section", reporter).readVarint();
    if (id < container.strings.size())
      container.producer = container.strings[id];
  }
  container.types = readTable(Types, "the type section", 4);
  container.constants = readTable(Constants, "the constant section", 8);
  container.functions = sections[Functions].value_or("");
  container.globals = sections[Globals].value_or("");
  if (std::optional<StringRef> debug = sections[Debug])
    readDebugSection(*debug, container, reporter);
  return container;
}
