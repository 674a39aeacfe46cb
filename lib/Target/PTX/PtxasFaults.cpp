#include "Target/PTX/PtxasFaults.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;

/// When ptxas 13.0 to 13.5 keeps a word in a uniform register, it can take the
/// high half of `mov.b32 {low, high}, word` from the next register.
static bool unpackByShifting(StringRef line, raw_ostream &out) {
  static const llvm::Regex unpack(
      "^\tmov\\.b32 \t\\{(%rs[0-9]+|_), (%rs[0-9]+)\\}, (%r[0-9]+);$");
  SmallVector<StringRef, 4> parts;
  if (!line.starts_with("\tmov.b32 \t{") || !unpack.match(line, &parts))
    return false;
  if (parts[1] != "_")
    out << "\tcvt.u16.u32 \t" << parts[1] << ", " << parts[3] << ";\n";
  out << "\t{ .reg .b32 high; shr.u32 high, " << parts[3]
      << ", 16; cvt.u16.u32 " << parts[2] << ", high; }\n";
  return true;
}

/// To store the low byte of a 16-bit register that a float instruction wrote,
/// ptxas 13.0 can convert the float to an integer. It does not from a word.
static bool storeBytesFromWords(StringRef line, raw_ostream &out) {
  if (!line.starts_with("\tst.") || !line.contains(".b8 \t") ||
      !line.contains("%rs"))
    return false;
  SmallVector<StringRef> parts;
  line.drop_front().split(parts, "%rs");
  std::string store = parts.front().str();
  out << "\t{ .reg .b32 byte<4>;\n";
  for (auto [number, part] : llvm::enumerate(llvm::drop_begin(parts))) {
    const StringRef digits = part.take_while(llvm::isDigit);
    out << "\tcvt.u32.u16 \tbyte" << number << ", %rs" << digits << ";\n";
    store += ("byte" + Twine(number) + part.drop_front(digits.size())).str();
  }
  out << '\t' << store << "\n\t}\n";
  return true;
}

std::string tile::avoidPtxasFaults(StringRef ptx) {
  std::string result;
  llvm::raw_string_ostream out(result);
  for (const StringRef line : llvm::split(ptx.rtrim('\n'), '\n'))
    if (!unpackByShifting(line, out) && !storeBytesFromWords(line, out))
      out << line << '\n';
  return result;
}
