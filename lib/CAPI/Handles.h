// What stands behind the handles of the C API, and the frame of each call.

#ifndef TILE_CAPI_HANDLES_H
#define TILE_CAPI_HANDLES_H

#include "TileDialect/Compiler/Compile.h"
#include "tile-c/Compiler.h"
#include "llvm/Support/StringSaver.h"

struct TileModuleImpl {
  TileModuleImpl();

  /// Unlinks `op` but keeps its memory, so that its handles can be refused.
  void bury(mlir::Operation *op);

  /// A copy, or the text of an attribute or type, for as long as this lives.
  template <typename Printable>
  const char *keep(const Printable &printable) {
    std::string text;
    llvm::raw_string_ostream(text) << printable;
    return strings.save(text).data();
  }

  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> root;
  std::vector<mlir::OwningOpRef<mlir::Operation *>> erased;
  llvm::BumpPtrAllocator arena;
  llvm::UniqueStringSaver strings{arena};
};

namespace mlir::tile::capi {

/// Gathers the diagnostics of one call for `tileGetDiagnostic`, and checks the
/// call's arguments. Each check reports its own failure and gives null.
class Call {
public:
  explicit Call(TileModuleImpl &module);

  /// Reports at `location` what has no position of its own.
  void blame(Location location) { blamed = location; }
  InFlightDiagnostic fail() const { return emitError(blamed); }

  Operation *unwrap(TileOp op) const;
  Block *unwrap(TileBlock block) const;
  Value unwrap(TileValue value) const;
  Type parseType(const char *text);
  Attribute parseAttribute(const char *text);

private:
  bool isAlive(Operation *op, StringRef what) const;
  template <typename Parse>
  auto parse(StringRef text, Parse parser) -> decltype(parser());
  void record(const Diagnostic &diagnostic) const;

  TileModuleImpl &module;
  Location blamed;
  /// The text being parsed, within which a position means nothing to the user.
  std::optional<StringRef> fragment;
  ScopedDiagnosticHandler handler;
};

inline TileOp wrap(Operation *op) { return reinterpret_cast<TileOp>(op); }
inline TileBlock wrap(Block *block) {
  return reinterpret_cast<TileBlock>(block);
}
inline TileValue wrap(Value value) {
  return static_cast<TileValue>(value.getAsOpaquePointer());
}

/// The file's name lives as long as the context.
TileLocation wrap(Location location);

/// A verified copy, in which each linalg function that can has become one
/// kernel that checks its arguments; or null.
OwningOpRef<ModuleOp> copyWithKernels(ModuleOp module);

/// Registers what `tile-opt` does. The registry is the process's, so this waits
/// until a caller names a pass.
void registerPassesOnce();

/// `schedules` gets the module that the result points to, if there is one.
FailureOr<CompileOptions> unwrap(const TileCompileOptions *options,
                                 MLIRContext &context,
                                 OwningOpRef<ModuleOp> &schedules);

} // namespace mlir::tile::capi

#endif // TILE_CAPI_HANDLES_H
