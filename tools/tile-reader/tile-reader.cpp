// Reads MLIR on behalf of the library, where a crash does no harm.
// Compiler/Reader.h says why, and what goes in and out.

#include "Compiler/InputLimits.h"
#include "Compiler/Reader.h"
#include "Compiler/Weights.h"
#include "TileDialect/Compiler/Registration.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;

/// Bytecode is read in place, so it must be aligned as its resources are.
static constexpr llvm::Align kResourceAlignment = llvm::Align::Constant<4096>();

/// Frees nothing, since destroying a module recurses.
[[noreturn]] static void finish(Verdict verdict) {
  (llvm::outs() << static_cast<char>(verdict)).flush();
  _exit(EXIT_SUCCESS);
}

static void limit(int resource, rlim_t amount) {
  rlimit limits{};
  getrlimit(resource, &limits);
  limits.rlim_cur = std::min(amount, limits.rlim_max);
  setrlimit(resource, &limits);
}

/// How much more CPU time this process may use, and how much memory beyond what
/// it takes to start.
static void allow(double seconds, double mebibytes) {
  constexpr rlim_t kStartMebibytes = 16;
  const auto micros = static_cast<int64_t>(seconds * 1e6);
  const itimerval timer{.it_value = {micros / 1'000'000, micros % 1'000'000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  limit(RLIMIT_DATA, (kStartMebibytes + static_cast<rlim_t>(mebibytes)) << 20);
}

template <typename AttrOrType>
static InputExtent measure(AttrOrType element,
                           DenseMap<const void *, InputExtent> &known) {
  if (auto it = known.find(element.getAsOpaquePointer()); it != known.end())
    return it->second;
  InputExtent extent;
  auto include = [&](auto part) { extent.include(measure(part, known), 1); };
  element.walkImmediateSubElements(include, include);
  if (extent.isExcessive()) {
    emitError(UnknownLoc::get(element.getContext()), extent.describeExcess());
    finish(Verdict::Refused);
  }
  return known[element.getAsOpaquePointer()] = extent;
}

/// The limits that the scanner applies to text.
static LogicalResult checkLimits(ModuleOp module) {
  const Location nowhere = UnknownLoc::get(module.getContext());
  DenseMap<const void *, InputExtent> known;
  size_t ops = 0, values = 0;
  SmallVector<std::pair<Operation *, InputExtent>> stack{{module, {}}};
  while (!stack.empty()) {
    const auto [op, nesting] = stack.pop_back_val();
    if (nesting.isExcessive())
      return emitError(nowhere, nesting.describeExcess());
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        for (BlockArgument argument : block.getArguments()) {
          measure(argument.getType(), known);
          measure<Attribute>(argument.getLoc(), known);
          ++values;
        }
        for (Operation &child : block) {
          stack.push_back({&child, {nesting.depth + 1}});
          ++ops;
        }
      }
    values += op->getNumOperands() + op->getNumResults();
    if (ops > kMaxInputOps || values > kMaxInputValues)
      return emitError(nowhere, ops > kMaxInputOps ? describeOpLimit()
                                                   : describeValueLimit());
    measure<Attribute>(op->getLoc(), known);
    measure<Attribute>(op->getAttrDictionary(), known);
    for (const Type type : op->getResultTypes())
      measure(type, known);
  }
  return success();
}

int main(int argc, char **argv) {
  auto file =
      llvm::MemoryBuffer::getFile(argc > 2 ? argv[1] : "", /*IsText=*/false,
                                  /*RequiresNullTerminator=*/true,
                                  /*IsVolatile=*/false, kResourceAlignment);
  if (!file) {
    llvm::errs() << "tile-reader: error: only Tile's library runs this\n";
    return EXIT_FAILURE;
  }
  close(STDERR_FILENO);
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_STACK, 8 << 20);

  DialectRegistry registry;
  registerDialects(registry);
  for (const StringRef name : ArrayRef(argv + 3, argv + argc))
    if (!registry.getDialectAllocator(name))
      registry.insert(
          TypeID::get<void>(), name,
          [](MLIRContext *) -> Dialect * { finish(Verdict::AsIs); });
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(StringRef(argv[2]) == "1");
  context.getDiagEngine().registerHandler([](Diagnostic &error) {
    if (error.getSeverity() != DiagnosticSeverity::Error)
      return;
    auto at = dyn_cast<FileLineColLoc>(error.getLocation());
    llvm::outs() << (at ? at.getLine() : 0) << ':' << (at ? at.getColumn() : 0)
                 << ':' << error << '\0';
    llvm::outs().flush();
  });

  const bool isText = !isBytecode(**file);
  const double mebibytes =
      static_cast<double>((*file)->getBufferSize()) / 0x1p20;
  // Enough for a module at the limits, and it soon stops a larger one.
  if (!isText)
    allow(0.5 + (0.5 * mebibytes), 192 + (2 * mebibytes));
  const StringRef bytes = (*file)->getBuffer();
  // Shared, it lets resources stay in the file's buffer.
  const auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(*file), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(&context, /*verifyAfterParse=*/false));
  // The caller's own parse reports the faults of text.
  if (isText)
    finish(Verdict::AsIs);
  allow(0.5 + (8 * mebibytes), 1216 + (2 * mebibytes));
  if (!module || failed(checkLimits(*module)))
    finish(Verdict::Refused);
  cutWeights(*module, bytes);
  module->print(llvm::outs(),
                OpPrintingFlags().printGenericOpForm().enableDebugInfo());
  finish(Verdict::Converted);
}
