// The extension `_compiler`: errors, compilation, and runs on the CPU. Results
// are plain tuples, which the Python package turns into its own classes.

#include "Objects.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <bit>
#include <span>
#include <vector>

using namespace tilec::python;
using namespace nb::literals;

nb::str tilec::python::toStr(std::string_view text) {
  PyObject *decoded =
      PyUnicode_DecodeUTF8(text.data(), text.size(), "surrogateescape");
  if (!decoded)
    throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::object tilec::python::toPython(TileLocation location) {
  if (!location.file)
    return nb::none();
  return nb::make_tuple(toStr(location.file), location.line, location.column);
}

void tilec::python::raiseDiagnostics() {
  constexpr std::array kSeverities = {"error", "warning", "note"};
  // Making a Python object may run a finalizer, which may call the library.
  using Copy = std::tuple<TileDiagnostic, std::string, std::string>;
  std::vector<Copy> copies;
  while (const TileDiagnostic *next = tileGetDiagnostic(copies.size()))
    copies.emplace_back(*next, next->message,
                        next->location.file ? next->location.file : "");
  nb::list diagnostics;
  for (auto &[diagnostic, message, file] : copies) {
    if (diagnostic.location.file)
      diagnostic.location.file = file.c_str();
    diagnostics.append(nb::make_tuple(kSeverities[diagnostic.severity],
                                      toPython(diagnostic.location),
                                      toStr(message)));
  }
  const nb::object error = nb::module_::import_("tile_mlir._diagnostics")
                               .attr("make_error")(diagnostics);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

SharedModule tilec::python::loadModule(nb::handle source, const char *name,
                                       const char *arch) {
  Py_ssize_t size = 0;
  const char *bytes = nullptr;
  if (PyUnicode_Check(source.ptr()))
    bytes = PyUnicode_AsUTF8AndSize(source.ptr(), &size);
  else
    PyBytes_AsStringAndSize(source.ptr(), const_cast<char **>(&bytes), &size);
  if (!bytes)
    throw nb::python_error();
  return {check(withoutGil(
              [&] { return tileModuleLoad(bytes, size, name, arch); })),
          tileModuleDestroy};
}

TileCompileOptions tilec::python::toOptions(const Options &options) {
  const auto &[arch, abi, pipeline, level, flags, schedules] = options;
  return {arch.c_str(), abi.c_str(), pipeline.c_str(),
          level,        flags,       schedules.c_str()};
}

static nb::list listKernels(TileModule module) {
  const TileKernelInfo *kernels = nullptr;
  size_t count = 0;
  check(tileModuleGetKernels(module, &kernels, &count));
  nb::list list;
  for (const TileKernelInfo &kernel : std::span(kernels, count)) {
    nb::list types;
    for (const char *type :
         std::span(kernel.parameterTypes, kernel.parameterCount))
      types.append(toStr(type));
    list.append(nb::make_tuple(toStr(kernel.name), types));
  }
  return list;
}

static nb::list listFunctions(TileModule module) {
  const char *const *names = nullptr;
  size_t count = 0;
  check(tileModuleGetFunctions(module, &names, &count));
  nb::list list;
  for (const char *name : std::span(names, count))
    list.append(toStr(name));
  return list;
}

template <typename Item, typename Convert>
static nb::list collect(TileCompilation compilation,
                        const Item *(*get)(TileCompilation, size_t),
                        Convert convert) {
  nb::list list;
  while (const Item *item = get(compilation, list.size()))
    list.append(convert(*item));
  return list;
}

static nb::tuple compile(nb::handle source, const char *name,
                         const Options &given) {
  const TileCompileOptions options = toOptions(given);
  SharedModule module = loadModule(source, name, options.arch);
  TileCompilation result =
      check(withoutGil([&] { return tileCompile(module.get(), &options); }));
  const std::shared_ptr<TileCompilationImpl> owner(result,
                                                   tileCompilationDestroy);
  const nb::list kernels = listKernels(module.get());
  const nb::list functions = listFunctions(module.get());
  // Its weights go before those of the cubin are copied.
  module.reset();
  size_t size = 0;
  const void *cubin = tileCompilationGetCubin(result, &size);
  return nb::make_tuple(
      nb::bytes(cubin, size), toStr(tileCompilationGetPtx(result)), kernels,
      functions,
      collect(result, tileCompilationGetRemark,
              [](const TileRemark &remark) {
                return nb::make_tuple(remark.kind, toStr(remark.pass),
                                      toStr(remark.name), toStr(remark.kernel),
                                      toStr(remark.message),
                                      toPython(remark.location));
              }),
      collect(result, tileCompilationGetResources,
              [](const TileResources &used) {
                return nb::make_tuple(toStr(used.kernel), used.registers,
                                      used.stackBytes, used.spillStoreBytes,
                                      used.spillLoadBytes,
                                      used.staticSharedBytes);
              }),
      collect(result, tileCompilationGetCandidate,
              [](const TileCandidate &each) {
                return nb::make_tuple(toStr(each.kernel), toStr(each.schedule),
                                      toStr(each.estimate),
                                      toStr(each.request));
              }),
      collect(result, tileCompilationGetStage, [](const TileStage &stage) {
        return nb::make_tuple(toStr(stage.name), toStr(stage.text));
      }));
}

/// An int, a float, or memory that the caller holds: its address, its size and
/// whether it may be written.
static TileArgument toArgument(nb::handle value) {
  if (PyFloat_Check(value.ptr()))
    return {.kind = TILE_ARGUMENT_FLOAT, .real = nb::cast<double>(value)};
  if (PyLong_Check(value.ptr()))
    return {.kind = TILE_ARGUMENT_INTEGER, .integer = nb::cast<int64_t>(value)};
  const auto [address, size, isWritable] =
      nb::cast<std::tuple<uintptr_t, size_t, bool>>(value);
  return {.kind = isWritable ? TILE_ARGUMENT_BUFFER
                             : TILE_ARGUMENT_READ_ONLY_BUFFER,
          .buffer = std::bit_cast<void *>(address),
          .bufferBytes = size};
}

static void runOnCpu(nb::handle source, const char *name, const Options &given,
                     bool interprets, const char *kernel,
                     std::array<uint32_t, 3> grid, const nb::list &values,
                     std::optional<uint64_t> seed) {
  const TileCompileOptions options = toOptions(given);
  const SharedModule module = loadModule(source, name, options.arch);
  std::vector<TileArgument> arguments;
  for (const nb::handle value : values)
    arguments.push_back(toArgument(value));
  const TileRun run{.executor = interprets ? TILE_EXECUTOR_INTERPRETER
                                           : TILE_EXECUTOR_SIMULATOR,
                    .kernel = kernel,
                    .grid = {grid[0], grid[1], grid[2]},
                    .arguments = arguments.data(),
                    .argumentCount = arguments.size(),
                    .seed = seed ? &*seed : nullptr};
  check(withoutGil([&] { return tileRunOnCpu(module.get(), &options, &run); }));
}

NB_MODULE(_compiler, module) {
  nb::set_leak_warnings(false);
  module.attr("LINE_INFO") = static_cast<int>(TILE_COMPILE_LINE_INFO);
  module.attr("KEEP_STAGES") = static_cast<int>(TILE_COMPILE_KEEP_STAGES);
  module.attr("NO_CUBIN") = static_cast<int>(TILE_COMPILE_NO_CUBIN);
  module.attr("KEEP_CANDIDATES") =
      static_cast<int>(TILE_COMPILE_KEEP_CANDIDATES);
  module.def("describe_compiler", [] {
    std::string text;
    tileDescribeCompiler(writeString, &text);
    return toStr(text);
  });
  module.def(
      "list_kernels",
      [](nb::handle source, const char *name) {
        return listKernels(loadModule(source, name, nullptr).get());
      },
      "source"_a, "name"_a);
  module.def("compile", compile, "source"_a, "name"_a, "options"_a);
  module.def("run_on_cpu", runOnCpu, "source"_a, "name"_a, "options"_a,
             "interprets"_a, "kernel"_a, "grid"_a, "arguments"_a,
             "seed"_a.none());
  bindIR(module);
  bindCpuFunction(module);
}
