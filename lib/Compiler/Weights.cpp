#include "Compiler/Weights.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

/// Smaller input is parsed as it is, and so are smaller weights.
constexpr size_t kMinInputBytes = size_t{1} << 20, kMinWeightBytes = 256;
/// A byte order mark, once dropped, must not make cut-off text pass the limit.
constexpr size_t kSlackBytes = 4;
/// A resource's hex string starts with its alignment.
constexpr size_t kAlignmentDigits = 8;
/// A `dense` becomes a `dense_resource` with this name, its start and its size.
constexpr StringLiteral kDensePrefix = "__tile_weight_";

namespace {
/// The blob that stands for a resource's own.
struct Placeholder {
  using Magic = std::array<char, 16>;
  static constexpr Magic kMagic = std::to_array("tile cut weight");

  Magic magic = kMagic;
  uint64_t isHex = 0, start = 0, size = 0;

  StringRef getBytes() const {
    return {reinterpret_cast<const char *>(this), sizeof(*this)};
  }
};
} // namespace

/// Whether this text opens the `builtin` resources of the file's metadata.
static bool startsResources(StringRef before) {
  const size_t metadata = before.rfind("dialect_resources");
  return metadata != StringRef::npos &&
         before.substr(metadata).contains("builtin");
}

std::string tile::cutWeights(StringRef text, size_t maxBytes) {
  if (text.size() < kMinInputBytes)
    return text.str();
  std::string kept;
  bool isInResources = false;
  for (size_t at = 0;
       at < text.size() && kept.size() <= maxBytes + kSlackBytes;) {
    const StringRef ahead = text.substr(at, maxBytes + kSlackBytes + 1);
    const StringRef before = ahead.take_front(ahead.find("\"0x"));
    kept += before;
    at += before.size();
    if (before.size() == ahead.size())
      continue;
    const size_t start = at + 3;
    const size_t size = text.substr(start).take_while(llvm::isHexDigit).size();
    // A pipe may not have brought the end of the string yet.
    const StringRef after = text.substr(start + size, 2);
    const bool isWeight =
        size >= 2 * kMinWeightBytes &&
        (after.size() < 2 || (after[0] == '"' && size % 2 == 0));
    if (startsResources(before))
      isInResources = !before.rsplit("builtin").second.contains('}');
    else if (before.contains('}'))
      isInResources = false;

    if (isWeight && after == "\">" && before.ends_with("dense<")) {
      kept.pop_back();
      kept += llvm::formatv("_resource<{0}{1}_{2}", kDensePrefix, start, size);
      at = start + size + 1;
    } else if (isWeight && (isInResources || after.size() < 2)) {
      const Placeholder placeholder{.isHex = 1,
                                    .start = start + kAlignmentDigits,
                                    .size = size - kAlignmentDigits};
      kept += "\"0x08000000" + llvm::toHex(placeholder.getBytes());
      at = start + size;
    } else {
      kept += text.substr(at, std::min(size, maxBytes + kSlackBytes) + 3);
      at = start + size;
    }
  }
  return kept;
}

static void
forEachResource(ModuleOp module,
                function_ref<void(DenseResourceElementsHandle)> visit) {
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr resource) {
    if (resource.getRawHandle().getBlob())
      visit(resource.getRawHandle());
  });
  module.walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
}

static AsmResourceBlob copyToBlob(StringRef bytes) {
  return HeapAsmResourceBlob::allocateAndCopyWithAlign(
      {bytes.data(), bytes.size()}, alignof(std::max_align_t));
}

void tile::cutWeights(ModuleOp module, StringRef bytecode) {
  forEachResource(module, [&](DenseResourceElementsHandle resource) {
    const ArrayRef<char> bytes = resource.getBlob()->getData();
    const Placeholder placeholder{.start =
                                      std::bit_cast<uint64_t>(bytes.data()) -
                                      std::bit_cast<uint64_t>(bytecode.data()),
                                  .size = bytes.size()};
    if (bytes.size() >= kMinWeightBytes && placeholder.start < bytecode.size())
      resource.getResource()->setBlob(copyToBlob(placeholder.getBytes()));
  });
}

static AsmResourceBlob decodeHex(StringRef digits) {
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(
      digits.size() / 2, alignof(std::max_align_t), /*dataIsMutable=*/true);
  // Without branches, for digits and for letters of either case.
  const auto decode = [](char digit) {
    return (digit & 15) + (9 * (digit >> 6));
  };
  const char *next = digits.data();
  for (char &byte : blob.getMutableData()) {
    byte = static_cast<char>((decode(next[0]) << 4) | decode(next[1]));
    next += 2;
  }
  return blob;
}

LogicalResult tile::restoreWeights(ModuleOp module, StringRef text,
                                   StringRef bytecode) {
  if (text.size() < kMinInputBytes && bytecode.empty())
    return success();
  forEachResource(module, [&](DenseResourceElementsHandle resource) {
    const ArrayRef<char> bytes = resource.getBlob()->getData();
    Placeholder cut;
    if (bytes.size() != sizeof(cut))
      return;
    std::memcpy(&cut, bytes.data(), sizeof(cut));
    if (cut.magic == Placeholder::kMagic)
      resource.getResource()->setBlob(
          cut.isHex ? decodeHex(text.substr(cut.start, cut.size))
                    : copyToBlob(bytecode.substr(cut.start, cut.size)));
  });

  bool fits = true;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](DenseResourceElementsAttr cut) -> Attribute {
    StringRef name = cut.getRawHandle().getKey();
    size_t start = 0, size = 0;
    if (!name.consume_front(kDensePrefix) || name.consumeInteger(10, start) ||
        !name.consume_front("_") || name.consumeInteger(10, size))
      return cut;
    const AsmResourceBlob blob = decodeHex(text.substr(start, size));
    const ShapedType type = cut.getType();
    const Type element = type.getElementType();
    bool isSplat = false;
    fits = type.hasStaticShape() &&
           (element.isIntOrIndexOrFloat() || isa<ComplexType>(element)) &&
           DenseElementsAttr::isValidRawBuffer(type, blob.getData(), isSplat);
    return fits ? DenseElementsAttr::getFromRawBuffer(type, blob.getData())
                : Attribute();
  });
  const WalkResult walk = module.walk([&](Operation *op) -> WalkResult {
    replacer.replaceElementsIn(op);
    if (!fits)
      return emitError(op->getLoc())
             << "the hex data of a constant does not fit its type";
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}
