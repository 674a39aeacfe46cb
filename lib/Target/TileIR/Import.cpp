// Imports the globals and the kernels of a file.

#include "Target/TileIR/Hints.h"
#include "Target/TileIR/Records.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Target/TileIR.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;

static StringAttr readName(ByteReader &section, Tables &tables) {
  StringAttr name = tables.readString(section);
  if (name.empty())
    tables.getReporter().malformed() << "a kernel or global has no name";
  return name;
}

static void importGlobal(ByteReader &section, Tables &tables, ModuleOp module) {
  tables.getReporter().countOp();
  StringAttr name = readName(section, tables);
  auto value = dyn_cast_if_present<ElementsAttr>(
      tables.readConstant(section, tables.readType(section)));
  auto alignment = static_cast<int64_t>(section.readVarint());
  bool isPrivate = tables.isAtLeast(3) && section.readVarint();
  bool isConstant = tables.isAtLeast(3) && section.readVarint();
  if (!value)
    tables.getReporter().error()
        << "the global " << name << " must be a tile of rank 1";
  if (tables.getReporter().hasFailed())
    return;
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  GlobalOp::create(builder, module.getLoc(), name, value,
                   alignment ? builder.getI64IntegerAttr(alignment) : nullptr,
                   isConstant ? builder.getUnitAttr() : nullptr,
                   isPrivate ? builder.getStringAttr("private") : nullptr);
}

static void importKernel(ByteReader &section, Tables &tables, ModuleOp module,
                         StringRef arch) {
  constexpr uint64_t kIsKernel = 2;
  constexpr uint64_t kHasHints = 4;
  Reporter &reporter = tables.getReporter();
  reporter.moveTo(module.getLoc());
  reporter.countOp();
  StringAttr name = readName(section, tables);
  // The type is decoded once there is a location for its errors.
  ByteReader typeId = section;
  section.readVarint();
  uint64_t flags = section.readByte();
  ArrayRef<uint64_t> debugIds = tables.getDebugIds(section.readVarint());
  Location loc =
      tables.getLocation(debugIds.empty() ? 0 : debugIds.consume_front());
  reporter.moveTo(loc);
  Attribute hints;
  if (flags & (tables.isAtLeast(5) ? kIsKernel : kHasHints))
    hints = tables.readAttribute(section);
  // The attributes of the parameters, of which none is defined.
  if (tables.isAtLeast(5))
    tables.readAttribute(section);
  StringRef bytes = section.readBytes(section.readVarint());
  // Tile IR has no call op, so other functions never run.
  if (!(flags & kIsKernel))
    return;

  SmallVector<Type> parameters = tables.readKernelType(typeId);
  RecordBlock body = readKernelBody(bytes, parameters, debugIds, tables, arch);
  if (reporter.hasFailed())
    return;
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  auto kernel = EntryOp::create(builder, loc, name, parameters);
  kernel.setOptimizationHintsAttr(resolveHints(
      dyn_cast_if_present<DictionaryAttr>(hints), arch, HintSite::Kernel));
  Block &block = kernel.getBody().front();
  // nvcc takes the token of an access in a loop to stand for every iteration,
  // and so carries only the last one out.
  buildKernelBody(body, block, reporter,
                  /*accumulatesTokens=*/tables.isFromNvcc());
  builder.setInsertionPointToEnd(&block);
  ReturnOp::create(builder, body.records.back().loc);
}

OwningOpRef<ModuleOp> tile::importTileIR(llvm::MemoryBufferRef input,
                                         MLIRContext *context, StringRef arch) {
  context->loadDialect<arith::ArithDialect, math::MathDialect, scf::SCFDialect,
                       TileDialect>();
  Location file =
      FileLineColLoc::get(context, input.getBufferIdentifier(), 0, 0);
  Reporter reporter(file);
  Container container = Container::read(input.getBuffer(), reporter);
  Tables tables(container, reporter);
  OwningOpRef<ModuleOp> module = ModuleOp::create(file);

  auto importSection = [&](StringRef bytes, StringRef what,
                           function_ref<void(ByteReader &)> importItem) {
    ByteReader section(bytes, what, reporter);
    for (uint64_t left = section.readCount(); left && !reporter.hasFailed();
         --left)
      importItem(section);
    section.expectEnd();
  };
  if (!container.globals.empty())
    importSection(
        container.globals, "the global section",
        [&](ByteReader &section) { importGlobal(section, tables, *module); });
  importSection(container.functions, "the function section",
                [&](ByteReader &section) {
                  importKernel(section, tables, *module, arch);
                });
  if (reporter.hasFailed() || failed(verify(*module)))
    return nullptr;
  return module;
}
