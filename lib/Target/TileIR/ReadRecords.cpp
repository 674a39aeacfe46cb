// Decodes ops by their formats.

#include "Target/TileIR/Hints.h"
#include "Target/TileIR/Records.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;
using Kind = Field::Kind;

static constexpr std::pair<uint64_t, StringLiteral> kUnsupportedOps[] = {
    {123, "multimem_load_reduce_view_tko"},
    {124, "multimem_reduce_view_tko"},
    {125, "multimem_store_view_tko"},
};

static const OpFormat *findFormat(uint64_t opcode) {
  static const std::vector<const OpFormat *> byOpcode = [] {
    std::vector<const OpFormat *> all;
    for (ArrayRef<OpFormat> family :
         {getArithmeticFormats(), getTileFormats(), getStructureFormats()})
      for (const OpFormat &format : family) {
        all.resize(std::max<size_t>(all.size(), format.opcode + 1));
        all[format.opcode] = &format;
      }
    return all;
  }();
  return opcode < byOpcode.size() ? byOpcode[opcode] : nullptr;
}

static bool isTerminator(const Record &record) {
  return llvm::is_contained({Structure::Yield, Structure::Continue,
                             Structure::Break, Structure::Return},
                            record.format->structure);
}

static unsigned getExits(const Record &record) {
  switch (record.format->structure) {
  case Structure::If:
    return record.regions[0].exits | record.regions[1].exits;
  case Structure::For:
  case Structure::Loop:
    return Fall | (record.regions[0].exits & Return);
  case Structure::Continue:
    return Continue;
  case Structure::Break:
    return Break;
  case Structure::Return:
    return Return;
  default:
    return Fall;
  }
}

namespace {
class RecordReader {
public:
  RecordReader(StringRef bytes, ArrayRef<uint64_t> debugIds, Tables &tables,
               StringRef arch)
      : reporter(tables.getReporter()), reader(bytes, "a kernel", reporter),
        builder(reporter.getContext()), tables(tables), debugIds(debugIds),
        arch(arch) {}

  /// Reads `numOps` ops, or all that are left.
  RecordBlock readBlock(ArrayRef<Type> arguments,
                        std::optional<uint64_t> numOps);

private:
  std::optional<Record> readRecord();
  void readField(const Field &field, Record &record);
  Attribute readAttribute(const Field &field, const Record &record);
  void readOperands(uint64_t count, Record &record);
  RecordBlock readRegion(Location loc);
  ValueId defineValues(size_t count);

  Reporter &reporter;
  ByteReader reader;
  Builder builder;
  Tables &tables;
  ArrayRef<uint64_t> debugIds;
  StringRef arch;
  /// The values in scope, by their number in the bytecode.
  SmallVector<ValueId> visible;
  ValueId numValues = 0;
  unsigned depth = 0;
};
} // namespace

ValueId RecordReader::defineValues(size_t count) {
  ValueId first = numValues;
  numValues += count;
  llvm::append_range(visible, llvm::seq(first, numValues));
  return first;
}

void RecordReader::readOperands(uint64_t count, Record &record) {
  record.operandGroupSizes.push_back(static_cast<int32_t>(count));
  reporter.countValues(count);
  for (; count && !reporter.hasFailed(); --count) {
    uint64_t number = reader.readVarint();
    if (number < visible.size())
      record.operands.push_back(visible[number]);
    else
      reporter.malformed() << "'" << record.format->name << "' uses value "
                           << number << ", which is not defined there";
  }
}

/// Null if the op gets no attribute.
Attribute RecordReader::readAttribute(const Field &field,
                                      const Record &record) {
  switch (field.kind) {
  case Kind::UnitByte:
    return reader.readByte() ? builder.getUnitAttr() : nullptr;
  case Kind::Enum: {
    uint64_t number = reader.readVarint();
    if (number < field.count)
      return builder.getI32IntegerAttr(static_cast<int32_t>(number));
    reporter.malformed() << "'" << record.format->name << "' has an unknown "
                         << field.name << ", " << number;
    return {};
  }
  case Kind::Integer:
    return builder.getI64IntegerAttr(static_cast<int64_t>(reader.readVarint()));
  case Kind::String:
    return tables.readString(reader);
  case Kind::Symbol:
    return FlatSymbolRefAttr::get(tables.readString(reader));
  case Kind::Constant:
    return tables.readConstant(reader, record.resultTypes.front());
  case Kind::Tagged:
    return tables.readAttribute(reader);
  case Kind::TaggedArray:
    return tables.readArray(reader);
  case Kind::Permutation:
    return builder.getDenseI32ArrayAttr(
        llvm::to_vector_of<int32_t>(reader.readList(4)));
  case Kind::Inbounds: {
    auto axes = llvm::map_to_vector(reader.readList(1),
                                    [](int64_t byte) { return byte != 0; });
    return llvm::is_contained(axes, true) ? builder.getDenseBoolArrayAttr(axes)
                                          : nullptr;
  }
  case Kind::PointerHints:
    return resolveHints(tables.readDictionary(reader), arch,
                        HintSite::PointerAccess);
  case Kind::ViewHints:
    return resolveHints(tables.readDictionary(reader), arch,
                        HintSite::ViewAccess);
  default:
    return builder.getUnitAttr();
  }
}

RecordBlock RecordReader::readRegion(Location loc) {
  uint64_t numBlocks = reader.readVarint();
  if (numBlocks == 0) {
    // An absent `else`.
    constexpr uint64_t kYield = 109;
    return {.records = {{findFormat(kYield), loc}}, .exits = Fall};
  }
  if (numBlocks > 1)
    reporter.malformed() << "a region has " << numBlocks << " blocks";
  if (++depth > kMaxNesting)
    reporter.error() << "regions nest deeper than the limit of " << kMaxNesting;
  SmallVector<Type> arguments = tables.readTypes(reader);
  RecordBlock block = readBlock(arguments, reader.readCount());
  --depth;
  return block;
}

void RecordReader::readField(const Field &field, Record &record) {
  switch (field.kind) {
  case Kind::ResultType:
    reporter.countValues(1);
    record.resultTypes.push_back(tables.readType(reader));
    break;
  case Kind::ResultTypes:
    llvm::append_range(record.resultTypes, tables.readTypes(reader));
    break;
  case Kind::Operand:
    readOperands(1, record);
    break;
  case Kind::Operands:
    readOperands(reader.readCount(), record);
    if (record.operands.size() < field.count)
      reporter.malformed() << "'" << record.format->name
                           << "' has too few operands";
    break;
  case Kind::Regions:
    if (reader.readVarint() != field.count)
      reporter.malformed() << "'" << record.format->name << "' must have "
                           << field.count << " region(s)";
    while (record.regions.size() < field.count)
      record.regions.push_back(readRegion(record.loc));
    reporter.moveTo(record.loc);
    break;
  default:
    if (Attribute attribute = readAttribute(field, record))
      record.attributes.append(field.name, attribute);
  }
}

std::optional<Record> RecordReader::readRecord() {
  Location loc =
      tables.getLocation(debugIds.empty() ? 0 : debugIds.consume_front());
  reporter.moveTo(loc);
  reporter.countOp();
  uint64_t opcode = reader.readVarint();
  Record record{findFormat(opcode), loc};
  if (!record.format) {
    for (auto [unsupported, name] : kUnsupportedOps)
      if (opcode == unsupported)
        reporter.error() << "the Tile IR op '" << name << "' is not supported";
    reporter.malformed() << "unknown opcode " << opcode;
    return std::nullopt;
  }

  uint64_t flags = 0;
  for (const Field &field : record.format->fields) {
    uint64_t flag = field.flagBit ? uint64_t{1} << *field.flagBit : 0;
    if (!tables.isAtLeast(field.minorVersion) || (flag & ~flags)) {
      if (field.kind == Kind::Operand)
        readOperands(0, record);
    } else if (field.kind == Kind::Flags) {
      flags = reader.readVarint();
    } else {
      readField(field, record);
    }
    flags &= ~flag;
  }
  if (flags)
    reporter.malformed() << "'" << record.format->name << "' has unknown flags "
                         << flags;
  if (reporter.hasFailed())
    return std::nullopt;
  record.firstResult = defineValues(record.resultTypes.size());
  record.exits = getExits(record);
  return record;
}

RecordBlock RecordReader::readBlock(ArrayRef<Type> arguments,
                                    std::optional<uint64_t> numOps) {
  size_t numOuterValues = visible.size();
  RecordBlock block{llvm::to_vector(arguments), defineValues(arguments.size())};
  block.exits = Fall;
  bool terminated = false;
  for (uint64_t i = 0; numOps ? i < *numOps : !reader.atEnd(); ++i) {
    std::optional<Record> record =
        reporter.hasFailed() ? std::nullopt : readRecord();
    if (!record)
      break;
    if (std::exchange(terminated, isTerminator(*record)))
      reporter.malformed() << "'" << record->format->name
                           << "' follows the end of its block";
    // What cannot be reached is dropped.
    if (block.exits & Fall) {
      block.exits = (block.exits & ~Fall) | record->exits;
      block.records.push_back(std::move(*record));
    }
  }
  if (!terminated)
    reporter.malformed() << "a block does not end with 'yield', 'continue', "
                            "'break' or 'return'";
  visible.resize(numOuterValues);
  return block;
}

RecordBlock tileir::readKernelBody(StringRef bytes, ArrayRef<Type> parameters,
                                   ArrayRef<uint64_t> debugIds, Tables &tables,
                                   StringRef arch) {
  return RecordReader(bytes, debugIds, tables, arch)
      .readBlock(parameters, std::nullopt);
}
