// Source locations, from the entries of the debug section. Scopes are dropped:
// line tables need only positions and the calls that lead to them.

#include "Target/TileIR/Tables.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::tile::tileir;

// Above the depth of calls that cuTile Python inlines.
static constexpr unsigned kMaxCallDepth = 2000;
// A longer call stack keeps only its inner part.
static constexpr unsigned kMaxFrames = 32;

namespace {
enum DebugTag : uint8_t {
  Placeholder,
  CompileUnit,
  File,
  LexicalBlock,
  Position,
  Subprogram,
  CallSite,
};
} // namespace

ArrayRef<uint64_t> Tables::getDebugIds(uint64_t index) {
  ArrayRef<uint64_t> starts = container.debugStarts;
  // A file may be stripped of its debug section.
  if (index == 0 || starts.empty())
    return {};
  if (index >= starts.size()) {
    reporter.malformed() << "the debug section has no function " << index;
    return {};
  }
  return ArrayRef(container.debugIds)
      .slice(starts[index - 1], starts[index] - starts[index - 1]);
}

StringAttr Tables::getFilePath(uint64_t debugId) {
  if (debugId == 0)
    return StringAttr::get(context);
  ByteReader entry =
      openEntry(container.debugEntries, debugId - 1, "a debug entry");
  if (entry.readVarint() != File)
    reporter.malformed() << "debug entry " << debugId << " is not a file";
  StringAttr name = readString(entry);
  SmallString<128> path(readString(entry).getValue());
  if (llvm::sys::path::is_absolute(name.getValue()))
    return name;
  llvm::sys::path::append(path, name.getValue());
  return StringAttr::get(context, path);
}

Tables::CallStack Tables::getCallStack(uint64_t debugId, unsigned depth) {
  CallStack stack{UnknownLoc::get(context), 1};
  if (debugId == 0)
    return stack;
  ByteReader entry =
      openEntry(container.debugEntries, debugId - 1, "a debug entry");
  if (depth > kMaxCallDepth)
    reporter.malformed() << "call sites form a cycle or a chain of more than "
                         << kMaxCallDepth;
  if (reporter.hasFailed())
    return stack;
  if (auto known = callStacks.find(debugId); known != callStacks.end())
    return known->second;

  switch (uint64_t tag = entry.readVarint()) {
  case Placeholder:
  case CompileUnit:
  case File:
    break;
  case LexicalBlock:
  case Position:
  case Subprogram: {
    if (tag != Subprogram)
      entry.readVarint(); // The scope.
    StringAttr file =
        tag == Position ? readString(entry) : getFilePath(entry.readVarint());
    uint64_t line = entry.readVarint();
    uint64_t column = tag == Subprogram ? 0 : entry.readVarint();
    stack.loc = FileLineColLoc::get(file, line, column);
    break;
  }
  case CallSite: {
    stack = getCallStack(entry.readVarint(), depth + 1);
    CallStack caller = getCallStack(entry.readVarint(), depth + 1);
    if (stack.frames + caller.frames <= kMaxFrames)
      stack = {CallSiteLoc::get(stack.loc, caller.loc),
               stack.frames + caller.frames};
    break;
  }
  default:
    reporter.malformed() << "unknown debug tag " << tag;
  }
  callStacks.try_emplace(debugId, stack);
  return stack;
}
