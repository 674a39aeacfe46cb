#include "Target/TileIR/ByteReader.h"
#include "Support/Limits.h"

using namespace mlir;
using namespace mlir::tile::tileir;

InFlightDiagnostic Reporter::error() {
  InFlightDiagnostic diagnostic = emitError(current);
  if (std::exchange(failed, true))
    diagnostic.abandon();
  return diagnostic;
}

void Reporter::countOp() {
  if (++ops > kMaxInputOps)
    error() << describeOpLimit();
}

void Reporter::countValues(size_t count) {
  values += count;
  if (values > kMaxInputValues)
    error() << describeValueLimit();
}

void Reporter::countReferredBytes(size_t count) {
  referredBytes += count;
  if (referredBytes > kMaxInputBytes)
    error() << describeSizeLimit()
            << ", with strings, types and constants counted at each use";
}

void ByteReader::expectEnd() {
  constexpr char kFiller = '\xcb';
  if (!getRest().ltrim(kFiller).empty())
    reporter.malformed() << what << " has " << getRest().size()
                         << " bytes too many";
}

StringRef ByteReader::readBytes(uint64_t count) {
  if (count > getRest().size())
    reporter.malformed() << what << " ends too early";
  if (reporter.hasFailed())
    return {};
  position += count;
  return bytes.substr(position - count, count);
}

uint64_t ByteReader::readFixed(unsigned width) {
  uint64_t value = 0;
  for (unsigned char byte : llvm::reverse(readBytes(width)))
    value = value << 8 | byte;
  return value;
}

uint64_t ByteReader::readShiftedVarint(unsigned droppedBits) {
  uint64_t byte = readByte();
  uint64_t value = (byte & 0x7f) >> droppedBits;
  for (unsigned shift = 7 - droppedBits; byte & 0x80; shift += 7) {
    byte = readByte();
    uint64_t bits = byte & 0x7f;
    if (shift >= 64 || bits << shift >> shift != bits) {
      reporter.malformed() << what << " has a number of more than 64 bits";
      return 0;
    }
    value |= bits << shift;
  }
  return value;
}

// cuTile Python up to 1.6 writes a negative f64 as its unsigned bit pattern,
// doubled: 65 bits. Dropping the sign bit while reading keeps all the others.
int64_t ByteReader::readSignedVarint() {
  bool negative = !atEnd() && (getRest().front() & 1);
  uint64_t magnitude = readShiftedVarint(1);
  return static_cast<int64_t>(negative ? ~magnitude : magnitude);
}

uint64_t ByteReader::readCount(unsigned itemBytes) {
  uint64_t count = readVarint();
  if (count > getRest().size() / itemBytes)
    reporter.malformed() << what << " announces " << count
                         << " items, but only " << getRest().size()
                         << " bytes follow";
  else if (count > kMaxInputValues)
    reporter.error() << what << " has a list of more than " << kMaxInputValues
                     << " items";
  return reporter.hasFailed() ? 0 : count;
}

SmallVector<int64_t> ByteReader::readList(unsigned width) {
  SmallVector<int64_t> list(readCount(width));
  for (int64_t &item : list)
    item = llvm::SignExtend64(readFixed(width), 8 * width);
  return list;
}

void ByteReader::alignTo(uint64_t alignment) {
  if (!llvm::isPowerOf2_64(alignment))
    reporter.malformed() << "alignment " << alignment
                         << " is not a power of two";
  else
    readBytes(-position & (alignment - 1));
}

SmallVector<StringRef> ByteReader::readTable(unsigned offsetWidth) {
  SmallVector<uint64_t> offsets(readCount(offsetWidth));
  // An empty table may come without its filler.
  if (offsets.empty())
    return {};
  alignTo(offsetWidth);
  for (uint64_t &offset : offsets)
    offset = readFixed(offsetWidth);
  StringRef data = readBytes(getRest().size());
  offsets.push_back(data.size());
  if (!llvm::is_sorted(offsets))
    reporter.malformed() << what << " has an offset out of order or range";
  SmallVector<StringRef> entries;
  for (auto [start, end] : llvm::zip(offsets, llvm::drop_begin(offsets)))
    entries.push_back(data.slice(start, end));
  return entries;
}
