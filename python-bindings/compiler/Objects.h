// What the files of the extension `_compiler` share.

#ifndef TILE_PYTHON_COMPILER_OBJECTS_H
#define TILE_PYTHON_COMPILER_OBJECTS_H

#include "tile-c/Compiler.h"

#include <nanobind/nanobind.h>

#include <memory>
#include <string>
#include <tuple>

namespace tilec::python {

namespace nb = nanobind;

using SharedModule = std::shared_ptr<TileModuleImpl>;

/// Raises `tile_mlir.CompileError` with the diagnostics of the latest call.
[[noreturn]] void raiseDiagnostics();

template <typename Result>
Result check(Result result) {
  if (!result)
    raiseDiagnostics();
  return result;
}

template <typename Call>
auto withoutGil(Call call) {
  const nb::gil_scoped_release unlocked;
  return call();
}

/// Names and messages may hold any bytes, which become surrogates.
nb::str toStr(std::string_view text);
/// `(file, line, column)`, or None.
nb::object toPython(TileLocation location);

/// A TileWriter for a std::string.
inline void writeString(const char *bytes, size_t size, void *string) {
  static_cast<std::string *>(string)->assign(bytes, size);
}

/// A module that no other thread can reach, so the GIL need not guard it.
/// `source` is `bytes` or a `str`.
SharedModule loadModule(nb::handle source, const char *name, const char *arch);

/// The fields of TileCompileOptions.
using Options = std::tuple<std::string, std::string, std::string, unsigned,
                           uint32_t, std::string>;

TileCompileOptions toOptions(const Options &options);

void bindCpuFunction(nb::module_ &module);
void bindIR(nb::module_ &module);

} // namespace tilec::python

#endif // TILE_PYTHON_COMPILER_OBJECTS_H
