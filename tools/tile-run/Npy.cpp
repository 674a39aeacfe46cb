// The format is described in NumPy's `numpy.lib.format`.

#include "Npy.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace mlir::tile;
using run::HostArray;
using run::kMaxArrayBytes;
using run::kMaxNpyHeaderBytes;
using run::NpyType;

constexpr StringLiteral kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;
constexpr size_t kMaxRank = 64;

std::string NpyType::str() const {
  const char plain = kind == 'V' ? '|' : '<';
  const char order = isBigEndian ? '>' : plain;
  return formatv("{0}{1}{2}", bytes == 1 ? '|' : order, kind, bytes);
}

static Expected<uint64_t> getByteCount(NpyType type, ArrayRef<int64_t> shape) {
  if (shape.size() > kMaxRank)
    return createStringError("the array has more than %zu axes", kMaxRank);
  // Sizes beside a 0 count too, since they make the strides.
  uint64_t bytes = type.bytes;
  for (const uint64_t side : shape)
    bytes = SaturatingMultiply<uint64_t>(bytes, std::max<uint64_t>(side, 1));
  if (bytes > kMaxArrayBytes)
    return createStringError("the array is larger than the limit of " +
                             Twine(kMaxArrayBytes >> 30) + " GiB");
  return is_contained(shape, 0) ? 0 : bytes;
}

Expected<HostArray> HostArray::makeZeros(NpyType type,
                                         ArrayRef<int64_t> shape) {
  Expected<uint64_t> bytes = getByteCount(type, shape);
  if (!bytes)
    return bytes.takeError();
  auto storage = WritableMemoryBuffer::getNewMemBuffer(*bytes);
  if (!storage)
    return createStringError("there is no memory for " + Twine(*bytes) +
                             " bytes");
  return HostArray{type, to_vector(shape), std::move(storage)};
}

namespace {
struct Header {
  NpyType type;
  SmallVector<int64_t> shape;
  bool isColumnMajor = false;
};
} // namespace

/// The first group of `value`, where it follows `key` in a Python dictionary.
static std::optional<StringRef> findField(StringRef text, StringRef key,
                                          StringRef value) {
  SmallVector<StringRef> groups;
  if (!Regex(("['\"]" + key + "['\"][[:space:]]*:[[:space:]]*" + value).str())
           .match(text, &groups))
    return std::nullopt;
  return groups[1];
}

static Expected<Header> parseHeader(StringRef text) {
  const auto order = findField(text, "fortran_order", "(True|False)");
  const auto shape = findField(text, "shape", R"(\(([0-9L,[:space:]]*)\))");
  if (!order || !shape)
    return createStringError("the .npy header is damaged");
  const auto type =
      findField(text, "descr", "['\"]([<>|=]?[biufV][1248])['\"]");
  if (!type)
    return createStringError(
        "the array's items are not plain numbers of 1, 2, 4 or 8 bytes");
  Header header{.type = {.kind = type->drop_back().back(),
                         .bytes = hexDigitValue(type->back()),
                         .isBigEndian = type->starts_with(">")},
                .isColumnMajor = *order == "True"};
  SmallVector<StringRef> sides;
  // Python 2 wrote long integers as `3L`.
  SplitString(*shape, sides, "L, \t\n\v\f\r");
  for (const StringRef side : sides)
    if (side.getAsInteger(10, header.shape.emplace_back()))
      return createStringError("the .npy header has the size " + side);
  return header;
}

/// Removes the header from `file`, which leaves the items.
static Expected<Header> takeHeader(StringRef &file) {
  if (file.starts_with("PK"))
    return createStringError("this is not a .npy file but an archive, as "
                             "np.savez writes; use np.save for each array");
  if (!file.consume_front(kMagic) || file.size() < 6)
    return createStringError("this is not a .npy file");
  const int major = static_cast<uint8_t>(file[0]);
  if (major < 1 || major > 3)
    return createStringError("the .npy format has version %d; known are 1 to 3",
                             major);
  const size_t length = major == 1 ? support::endian::read16le(file.data() + 2)
                                   : support::endian::read32le(file.data() + 2);
  file = file.drop_front(major == 1 ? 4 : 6);
  if (length > std::min(file.size(), kMaxNpyHeaderBytes))
    return createStringError("the .npy header is cut short or too long");
  const StringRef text = file.take_front(length);
  file = file.drop_front(length);
  return parseHeader(text);
}

static void swapIfBigEndian(NpyType type, MutableArrayRef<char> items) {
  if (type.isBigEndian)
    for (char *item = items.begin(); item != items.end(); item += type.bytes)
      std::reverse(item, item + type.bytes);
}

/// Walks `items` with the last axis fastest, and gives the end of the copy.
static char *copyColumnMajor(const char *items, ArrayRef<int64_t> shape,
                             int64_t stride, unsigned itemBytes, char *next) {
  if (shape.empty())
    return std::copy_n(items, itemBytes, next);
  for (int64_t i = 0; i < shape.front(); ++i)
    next = copyColumnMajor(items + (i * stride), shape.drop_front(),
                           stride * shape.front(), itemBytes, next);
  return next;
}

Expected<HostArray> run::decodeNpy(StringRef file) {
  StringRef items = file;
  Expected<Header> header = takeHeader(items);
  if (!header)
    return header.takeError();
  Expected<uint64_t> bytes = getByteCount(header->type, header->shape);
  if (!bytes)
    return bytes.takeError();
  if (*bytes != items.size())
    return createStringError("the header promises " + Twine(*bytes) +
                             " bytes of items, but the file holds " +
                             Twine(items.size()));
  Expected<HostArray> array = HostArray::makeZeros(header->type, header->shape);
  if (!array || items.empty())
    return array;
  if (header->isColumnMajor)
    copyColumnMajor(items.begin(), array->shape, array->type.bytes,
                    array->type.bytes, array->getBytes().data());
  else
    copy(items, array->getBytes().begin());
  swapIfBigEndian(array->type, array->getBytes());
  return array;
}

std::string run::encodeNpy(const HostArray &array) {
  std::string sides;
  for (const int64_t side : array.shape)
    sides += std::to_string(side) + ", ";
  std::string header = "{'descr': '" + array.type.str() +
                       "', 'fortran_order': False, 'shape': (" + sides + "), }";
  std::string file = kMagic.str() + std::string{1, 0, 0, 0};
  header.resize(alignTo(file.size() + header.size() + 1, kHeaderAlignment) -
                    file.size(),
                ' ');
  header.back() = '\n';
  support::endian::write16le(&file[file.size() - 2], header.size());
  const MutableArrayRef<char> items = array.getBytes();
  file.append(header).append(items.data(), items.size());
  swapIfBigEndian(
      array.type,
      MutableArrayRef(file.data(), file.size()).take_back(items.size()));
  return file;
}
