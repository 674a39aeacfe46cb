// Handles of ops, blocks and values, for `tile_mlir.ir` to wrap. The GIL is
// held throughout, so one thread at a time uses a module.

#include "Objects.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <span>

using namespace tilec::python;
using namespace nb::literals;

namespace {
/// Keeps its module alive.
template <typename Pointer>
struct Handle {
  SharedModule owner;
  Pointer pointer;

  template <typename Result, typename... Parameters, typename... Values>
  Result call(Result (*function)(TileModule, Pointer, Parameters...),
              Values... values) const {
    return check(function(owner.get(), pointer, values...));
  }
  template <typename Info>
  Info describe(bool (*function)(TileModule, Pointer, Info *)) const {
    Info info{};
    call(function, &info);
    return info;
  }
  /// Another handle of the same module, or None.
  template <typename Other>
  nb::object wrap(Other other) const {
    return other ? nb::cast(Handle<Other>{owner, other}) : nb::none();
  }
  nb::list list(TileValue (*get)(TileModule, Pointer, size_t),
                size_t count) const {
    nb::list values;
    for (size_t index = 0; index < count; ++index)
      values.append(wrap(call(get, index)));
    return values;
  }
};

using Op = Handle<TileOp>;
using Block = Handle<TileBlock>;
using Value = Handle<TileValue>;
using Location = std::optional<std::tuple<std::string, unsigned, unsigned>>;
using Texts = std::vector<std::string>;
} // namespace

static TileLocation toLocation(const Location &location) {
  if (!location)
    return {};
  const auto &[file, line, column] = *location;
  return {file.c_str(), line, column};
}

static std::vector<const char *> toPointers(const Texts &texts) {
  std::vector<const char *> pointers;
  pointers.reserve(texts.size());
  for (const std::string &text : texts)
    pointers.push_back(text.c_str());
  return pointers;
}

static Op getRoot(const SharedModule &module) {
  return {module, tileModuleGetOp(module.get())};
}

template <typename Pointer>
static nb::class_<Handle<Pointer>> bindHandle(nb::module_ &module,
                                              const char *name) {
  // Memory is never reused within a module, so the address is an identity.
  return nb::class_<Handle<Pointer>>(module, name)
      .def_prop_ro("address", [](const Handle<Pointer> &self) {
        return std::bit_cast<uintptr_t>(self.pointer);
      });
}

static nb::object getValue(const TileAttributeInfo &info) {
  switch (info.kind) {
  case TILE_ATTRIBUTE_BOOL:
    return nb::bool_(info.integer != 0);
  case TILE_ATTRIBUTE_INTEGER:
    return nb::int_(info.integer);
  case TILE_ATTRIBUTE_FLOAT:
    return nb::float_(info.real);
  case TILE_ATTRIBUTE_STRING:
    return toStr({info.string, info.stringSize});
  default:
    return nb::none();
  }
}

static nb::list listAttributes(const Op &self) {
  nb::list attributes;
  const size_t count = self.describe(tileOpDescribe).attributeCount;
  for (size_t index = 0; index < count; ++index) {
    TileAttributeInfo info{};
    self.call(tileOpGetAttribute, index, &info);
    attributes.append(
        nb::make_tuple(toStr(info.name), toStr(info.text), getValue(info)));
  }
  return attributes;
}

static nb::list listRegions(const Op &self) {
  nb::list regions;
  const size_t count = self.describe(tileOpDescribe).regionCount;
  for (size_t index = 0; index < count; ++index) {
    nb::list blocks;
    Block block{self.owner, nullptr};
    self.call(tileOpGetRegion, index, &block.pointer);
    for (; block.pointer;
         block.pointer = block.describe(tileBlockDescribe).next)
      blocks.append(self.wrap(block.pointer));
    regions.append(blocks);
  }
  return regions;
}

static nb::tuple describeType(const Op &self, const char *text) {
  TileTypeInfo info{};
  check(tileTypeDescribe(self.owner.get(), text, &info));
  nb::list shape;
  for (const int64_t side : std::span(info.shape, info.rank))
    shape.append(side == INT64_MIN ? nb::none() : nb::cast(side));
  return nb::make_tuple(
      toStr(info.text),
      info.element ? nb::object(toStr(info.element)) : nb::none(), shape);
}

static void bindOp(nb::module_ &module) {
  bindHandle<TileOp>(module, "Op")
      .def("name",
           [](const Op &self) {
             return toStr(self.describe(tileOpDescribe).name);
           })
      .def("location",
           [](const Op &self) {
             return toPython(self.describe(tileOpDescribe).location);
           })
      .def("parent",
           [](const Op &self) {
             return self.wrap(self.describe(tileOpDescribe).parent);
           })
      .def("operands",
           [](const Op &self) {
             return self.list(tileOpGetOperand,
                              self.describe(tileOpDescribe).operandCount);
           })
      .def("results",
           [](const Op &self) {
             return self.list(tileOpGetResult,
                              self.describe(tileOpDescribe).resultCount);
           })
      .def("attributes", listAttributes)
      .def("regions", listRegions)
      .def(
          "print",
          [](const Op &self, bool locations, bool generic) {
            std::string text;
            self.call(tileOpPrint,
                      (locations ? TILE_PRINT_LOCATIONS : 0) |
                          (generic ? TILE_PRINT_GENERIC : 0),
                      writeString, &text);
            return toStr(text);
          },
          "locations"_a, "generic"_a)
      .def(
          "set_attribute",
          [](const Op &self, const char *name,
             const std::optional<std::string> &text) {
            self.call(tileOpSetAttribute, name, text ? text->c_str() : nullptr);
          },
          "name"_a, "text"_a.none())
      .def("erase", [](const Op &self) { self.call(tileOpErase); })
      .def("verify_module",
           [](const Op &self) { check(tileModuleVerify(self.owner.get())); })
      .def("write_module",
           [](const Op &self) {
             std::string bytes;
             check(tileModuleWriteBytecode(self.owner.get(), writeString,
                                           &bytes));
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("describe_type", describeType, "text"_a);
}

static nb::object
createOp(const Block &self, const Op *before, const char *name,
         const std::vector<Value> &operands, const Texts &results,
         const std::vector<std::pair<std::string, std::string>> &attributes,
         const std::vector<std::optional<Block>> &regions,
         const Location &location) {
  std::vector<TileValue> values(operands.size());
  std::ranges::transform(operands, values.begin(), &Value::pointer);
  std::vector<TileNamedAttribute> named(attributes.size());
  std::ranges::transform(attributes, named.begin(), [](const auto &pair) {
    return TileNamedAttribute{pair.first.c_str(), pair.second.c_str()};
  });
  std::vector<TileBlock> blocks(regions.size());
  std::ranges::transform(regions, blocks.begin(), [](const auto &block) {
    return block ? block->pointer : nullptr;
  });
  const std::vector<const char *> types = toPointers(results);
  const TileOpSpec spec{name,          toLocation(location), values.data(),
                        values.size(), types.data(),         types.size(),
                        named.data(),  named.size(),         blocks.data(),
                        blocks.size()};
  return self.wrap(check(
      tileOpCreate(self.owner.get(),
                   {self.pointer, before ? before->pointer : nullptr}, &spec)));
}

static nb::object createBlock(const Block &self, const Op *before,
                              const Texts &arguments,
                              const Location &location) {
  const std::vector<const char *> types = toPointers(arguments);
  return self.wrap(check(tileBlockCreate(
      self.owner.get(), {self.pointer, before ? before->pointer : nullptr},
      types.data(), types.size(), toLocation(location))));
}

static void bindBlock(nb::module_ &module) {
  bindHandle<TileBlock>(module, "Block")
      .def("parent",
           [](const Block &self) {
             return self.wrap(self.describe(tileBlockDescribe).parent);
           })
      .def("terminator",
           [](const Block &self) {
             return self.wrap(self.describe(tileBlockDescribe).terminator);
           })
      .def("arguments",
           [](const Block &self) {
             return self.list(tileBlockGetArgument,
                              self.describe(tileBlockDescribe).argumentCount);
           })
      .def("operations",
           [](const Block &self) {
             nb::list ops;
             for (Op op{self.owner, self.describe(tileBlockDescribe).first};
                  op.pointer; op.pointer = op.describe(tileOpDescribe).next)
               ops.append(self.wrap(op.pointer));
             return ops;
           })
      .def("create_op", createOp, "before"_a.none(), "name"_a, "operands"_a,
           "results"_a, "attributes"_a, "regions"_a, "location"_a.none())
      .def("create_block", createBlock, "before"_a.none(), "arguments"_a,
           "location"_a.none());
}

static void bindValue(nb::module_ &module) {
  bindHandle<TileValue>(module, "Value")
      .def("describe",
           [](const Value &self) {
             const TileValueInfo info = self.describe(tileValueDescribe);
             return nb::make_tuple(toStr(info.type), self.wrap(info.definition),
                                   self.wrap(info.block));
           })
      .def(
          "replace_uses",
          [](const Value &self, const Value &other) {
            self.call(tileValueReplaceUses, other.pointer);
          },
          "other"_a);
}

void tilec::python::bindIR(nb::module_ &module) {
  bindOp(module);
  bindBlock(module);
  bindValue(module);
  module.def("create_module",
             [] { return getRoot({tileModuleCreate(), tileModuleDestroy}); });
  module.def(
      "load_module",
      [](nb::handle source, const char *name, const char *arch) {
        return getRoot(loadModule(source, name, arch));
      },
      "source"_a, "name"_a, "arch"_a);
  module.def(
      "run_passes",
      [](nb::handle source, const char *pipeline) {
        const SharedModule result = loadModule(source, "", nullptr);
        check(withoutGil(
            [&] { return tileModuleRunPasses(result.get(), pipeline); }));
        return getRoot(result);
      },
      "source"_a, "pipeline"_a);
}
