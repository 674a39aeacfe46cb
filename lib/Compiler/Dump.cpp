#include "Compiler/Dump.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::tile;
namespace fs = llvm::sys::fs;

/// The first kernel's name, as far as it is safe in a path.
static std::string getFolderStem(ModuleOp module) {
  constexpr size_t kMaxLength = 48;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (function.isPrivate() || function.isExternal())
      continue;
    std::string stem = function.getName().take_front(kMaxLength).str();
    std::ranges::replace_if(
        stem, [](char c) { return !llvm::isAlnum(c); }, '_');
    return stem;
  }
  return "module";
}

static FailureOr<std::string> createFolder(StringRef root, ModuleOp module) {
  const std::string stem = (root + "/" + getFolderStem(module) + "-").str();
  std::error_code error = fs::create_directories(root);
  for (unsigned number = 0; !error || error == std::errc::file_exists;
       ++number) {
    std::string folder = stem + std::to_string(number);
    error = fs::create_directory(folder, /*IgnoreExisting=*/false);
    if (!error)
      return folder;
  }
  return emitError(UnknownLoc::get(module.getContext()))
         << "cannot create a folder in TILE_DUMP_DIR '" << root
         << "': " << error.message();
}

/// A response file, which no shell reads: `tile-translate @reproducer.args`.
static std::string formatReproducer(const CompileOptions &options) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << "--tile-to-cubin\n-O" << options.optLevel << "\n";
  if (options.lineInfo)
    stream << "--lineinfo\n";
  auto print = [&](const char *flag, const std::string &value) {
    if (value.empty())
      return;
    llvm::sys::printArg(stream, flag + value, /*Quote=*/true);
    stream << "\n";
  };
  print("--arch=", options.arch);
  print("--abi=", options.abi);
  print("--assemble-for=", options.assembleFor);
  print("--pipeline-options=", options.pipelineOptions);
  if (options.schedules)
    stream << "--schedule=schedule.mlir\n";
  stream << "00-input.mlir\n-o reproduced.cubin\n";
  return text;
}

Dump::Dump(ModuleOp input, const CompileOptions &options)
    : context(*input.getContext()),
      wasMultithreaded(context.isMultithreadingEnabled()),
      keepsStages(options.keepStages) {
  if (const StringRef root = std::getenv("TILE_DUMP_DIR"); !root.empty()) {
    const FailureOr<std::string> created = createFolder(root, input);
    writeFailed = failed(created);
    folder = created.value_or("");
  }
  if (!isEnabled())
    return;
  // The module is printed while passes run on its parts.
  context.disableMultithreading();
  saveStage("input", input);
  if (ModuleOp schedules = options.schedules) {
    std::string text;
    llvm::raw_string_ostream(text) << schedules;
    save("schedule.mlir", text);
  }
  save("reproducer.args", formatReproducer(options));
}

Dump::~Dump() {
  if (isEnabled())
    context.enableMultithreading(wasMultithreaded);
  if (writeFailed && !folder.empty())
    (void)fs::remove_directories(folder);
}

void Dump::save(const Twine &file, StringRef contents) {
  if (!folder.empty() && !writeFailed)
    writeFailed =
        failed(writeFile((folder + "/" + file).str(), contents, context));
}

/// MLIR 22 reads the location of an `nvvm.barrier` as its reduction, so that
/// location is kept as a comment.
static std::string hideBarrierLocations(StringRef text) {
  SmallVector<std::string> lines;
  for (const StringRef line : llvm::split(text, '\n')) {
    lines.emplace_back(line);
    if (line.ltrim().starts_with("nvvm.barrier "))
      lines.back().insert(std::min(line.find(" loc("), line.size()), " //");
  }
  return llvm::join(lines, "\n");
}

void Dump::saveStage(StringRef name, Operation *op) {
  if (!isEnabled())
    return;
  while (Operation *parent = op->getParentOp())
    op = parent;
  std::string text;
  llvm::raw_string_ostream stream(text);
  op->print(stream, OpPrintingFlags().enableDebugInfo());
  text = hideBarrierLocations(text);
  save(llvm::formatv("{0:d2}-{1}.mlir", stages++, name), text);
  if (keepsStages)
    kept.push_back({name.str(), std::move(text)});
}

void Dump::saveLLVMIR(std::string text) {
  save("module.ll", text);
  if (keepsStages)
    kept.push_back({"llvm-ir", std::move(text)});
}

namespace {
class StageSaver final : public PassInstrumentation {
public:
  explicit StageSaver(Dump &dump) : dump(dump) {}

  void runAfterPass(Pass *pass, Operation *op) override {
    // The adaptors that run nested passes have no name of their own.
    if (!pass->getArgument().empty())
      dump.saveStage(pass->getArgument(), op);
  }

private:
  Dump &dump;
};
} // namespace

void Dump::watch(PassManager &passes) {
  if (!isEnabled())
    return;
  passes.addInstrumentation(std::make_unique<StageSaver>(*this));
}
