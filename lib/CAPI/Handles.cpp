#include "CAPI/Handles.h"
#include "Compiler/Input.h"
#include "TileDialect/Compiler/Registration.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/AsmParser/AsmParser.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::capi;

TileModuleImpl::TileModuleImpl() : context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

void TileModuleImpl::bury(Operation *op) {
  op->remove();
  op->dropAllReferences();
  erased.emplace_back(op);
}

TileLocation capi::wrap(Location location) {
  auto position = dyn_cast<FileLineColLoc>(getSourceLocation(location));
  if (!position)
    return {};
  // The bytes of a string attribute end in a NUL, unless it is empty.
  const StringAttr file = position.getFilename();
  return {file.empty() ? "" : file.data(), position.getLine(),
          position.getColumn()};
}

namespace {
/// They outlive the module, which a failed load never hands out.
struct Diagnostics {
  void add(TileSeverity severity, Location location, StringRef message) {
    llvm::StringSaver saver(arena);
    TileLocation position = wrap(location);
    if (position.file)
      position.file = saver.save(position.file).data();
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it adds a NUL.
    list.push_back({severity, position, saver.save(message).data()});
  }

  llvm::BumpPtrAllocator arena;
  std::vector<TileDiagnostic> list;
};
} // namespace

static Diagnostics &getDiagnostics() {
  thread_local Diagnostics diagnostics;
  return diagnostics;
}

const TileDiagnostic *tileGetDiagnostic(size_t index) {
  const std::vector<TileDiagnostic> &list = getDiagnostics().list;
  return index < list.size() ? &list[index] : nullptr;
}

Call::Call(TileModuleImpl &module)
    : module(module), blamed(UnknownLoc::get(&module.context)),
      handler(&module.context,
              [this](Diagnostic &diagnostic) { record(diagnostic); }) {
  getDiagnostics().list.clear();
  getDiagnostics().arena.Reset();
}

void Call::record(const Diagnostic &diagnostic) const {
  constexpr size_t kMaxQuotedBytes = 120;
  Diagnostics &diagnostics = getDiagnostics();
  const DiagnosticSeverity given = diagnostic.getSeverity();
  const TileSeverity severity =
      given == DiagnosticSeverity::Error     ? TILE_SEVERITY_ERROR
      : given == DiagnosticSeverity::Warning ? TILE_SEVERITY_WARNING
                                             : TILE_SEVERITY_NOTE;
  if (fragment) {
    diagnostics.add(severity, blamed,
                    llvm::formatv("{0} in `{1}`", diagnostic.str(),
                                  fragment->take_front(kMaxQuotedBytes))
                        .str());
    return;
  }
  Location location = diagnostic.getLocation();
  diagnostics.add(severity, location, diagnostic.str());
  while (auto site = location->findInstanceOf<CallSiteLoc>()) {
    location = site.getCaller();
    diagnostics.add(TILE_SEVERITY_NOTE, location, "called from here");
  }
  for (const Diagnostic &note : diagnostic.getNotes())
    record(note);
}

bool Call::isAlive(Operation *op, StringRef what) const {
  if (!op)
    fail() << "the " << what << " is null";
  else if (op->getContext() != &module.context)
    fail() << "the " << what << " belongs to another module";
  else if (!module.root.get()->isAncestor(op))
    fail() << "the " << what << " has been erased";
  else
    return true;
  return false;
}

Operation *Call::unwrap(TileOp handle) const {
  auto *op = reinterpret_cast<Operation *>(handle);
  return isAlive(op, "op") ? op : nullptr;
}

Block *Call::unwrap(TileBlock handle) const {
  auto *block = reinterpret_cast<Block *>(handle);
  return isAlive(block ? block->getParentOp() : nullptr, "block") ? block
                                                                  : nullptr;
}

Value Call::unwrap(TileValue handle) const {
  const Value value = Value::getFromOpaquePointer(handle);
  Operation *owner = value ? value.getDefiningOp() : nullptr;
  if (auto argument = dyn_cast_if_present<BlockArgument>(value))
    owner = argument.getOwner()->getParentOp();
  return isAlive(owner, "value") ? value : nullptr;
}

template <typename Parse>
auto Call::parse(StringRef text, Parse parser) -> decltype(parser()) {
  const llvm::SaveAndRestore<std::optional<StringRef>> within(fragment, text);
  if (failed(checkText(llvm::MemoryBufferRef(text, ""), module.context)))
    return nullptr;
  return parser();
}

Type Call::parseType(const char *text) {
  return parse(text, [&] { return mlir::parseType(text, &module.context); });
}

Attribute Call::parseAttribute(const char *text) {
  return parse(text,
               [&] { return mlir::parseAttribute(text, &module.context); });
}
