#include "Target/PTX/CodeGenerator.h"
#include "Target/PTX/HalfCasts.h"
#include "Target/PTX/InlineAccesses.h"
#include "Target/PTX/Libdevice.h"
#include "Target/PTX/PtxasFaults.h"
#include "Target/PTX/SharedBase.h"
#include "Target/PTX/SymbolNames.h"
#include "Target/PTX/WideProducts.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/LowerSwitch.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr StringLiteral kTriple = "nvptx64-nvidia-cuda";

/// Always: libdevice is inlined and variables become registers.
static constexpr StringLiteral kRequiredPasses =
    "nvvm-reflect,always-inline,globaldce,"
    "function(sroa,early-cse,simplifycfg)";

/// Tile has already unrolled and vectorised, and ptxas optimises again, so most
/// of LLVM's default pipeline would only cost time.
static constexpr StringLiteral kOptimizingPasses =
    "function(nvvm-intr-range,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),early-cse,adce,simplifycfg)";

/// For what LLVM offers only as a command-line option. As the default, the
/// value lasts when a process parses one command line after another.
template <typename T>
static void setGlobalOption(StringRef name, T value) {
  static_cast<llvm::cl::opt<T> *>(llvm::cl::getRegisteredOptions().at(name))
      ->setInitialValue(value);
}

static const llvm::Target &getNVPTX() {
  static const llvm::Target *const nvptx = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // Shared pointers get 32 bits. The vectoriser finds nothing that Tile has
    // not, and takes time quadratic in the accesses of a block.
    setGlobalOption("nvptx-short-ptr", true);
    setGlobalOption("disable-nvptx-load-store-vectorizer", true);
    // Below this many blocks, CodeGenPrepare starts again after each change.
    setGlobalOption("cgpp-huge-func", 500U);
    std::string error;
    return llvm::TargetRegistry::lookupTarget(llvm::Triple(kTriple), error);
  }();
  return *nvptx;
}

namespace {
/// Straight-line strength reduction takes half a minute for 120 masked gathers
/// in a loop, and shortens the code of none of the benchmarks. Machine sinking
/// moves a tile's arithmetic down to each masked store, so that all its inputs
/// are live at once. Machine LICM hoists with no regard for registers.
struct SkipHarmfulPasses final : llvm::OptPassGate {
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef pass, StringRef) const override {
    return pass != "slsr" && pass != "machine-sink" &&
           pass != "early-machinelicm";
  }
};
} // namespace

/// LLVM's own handler would end the process.
static void collectError(const llvm::DiagnosticInfo *info, void *errors) {
  if (info->getSeverity() != llvm::DS_Error)
    return;
  llvm::raw_string_ostream stream(*static_cast<std::string *>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream << "\n");
  info->print(printer);
}

CodeGenerator::CodeGenerator(const Target &target, unsigned optLevel,
                             bool lineInfo, bool hoists)
    : optLevel(optLevel), lineInfo(lineInfo), hoists(hoists),
      context(std::make_unique<llvm::LLVMContext>()) {
  context->setDiagnosticHandlerCallBack(collectError, &errors);
  static SkipHarmfulPasses gate;
  context->setOptPassGate(gate);
  llvm::TargetOptions options;
  // Products and sums get `.rn`, which keeps ptxas from fusing them too.
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  // Every level coalesces registers: a copy of one in flight serialises wgmma.
  machine.reset(getNVPTX().createTargetMachine(
      llvm::Triple(kTriple), target.getName(), "+ptx90", options,
      /*RM=*/std::nullopt, /*CM=*/std::nullopt,
      llvm::CodeGenOptLevel::Default));
}

CodeGenerator::~CodeGenerator() = default;

/// ptxas knows no escapes in strings, and takes only ASCII.
static StringAttr getPrintableName(StringAttr file) {
  std::string name = file.str();
  for (char &c : name)
    if (!llvm::isPrint(c) || c == '"' || c == '\\')
      c = '?';
  return StringAttr::get(file.getContext(), name);
}

/// Gives each op its innermost source position, and each function a scope.
static LogicalResult addLineInfo(ModuleOp module) {
  DenseMap<Location, Location> flattened;
  auto flatten = [&](Location loc) {
    auto [it, isNew] =
        flattened.try_emplace(loc, UnknownLoc::get(loc.getContext()));
    if (isNew)
      if (auto position = dyn_cast<FileLineColLoc>(getSourceLocation(loc)))
        it->second =
            FileLineColLoc::get(getPrintableName(position.getFilename()),
                                position.getLine(), position.getColumn());
    return it->second;
  };
  module.walk([&](Operation *op) { op->setLoc(flatten(op->getLoc())); });

  // Any fuller kind marks the PTX `debug`, and ptxas then serialises wgmma.
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addPass(LLVM::createDIScopeForLLVMFuncOpPass(
      {LLVM::DIEmissionKind::DebugDirectivesOnly}));
  return passes.run(module);
}

/// A cubin's names are C strings.
static LogicalResult checkNames(ModuleOp module) {
  for (auto symbol : module.getOps<SymbolOpInterface>())
    if (symbol.getName().empty() || symbol.getName().contains('\0'))
      return symbol.emitError(
          "a name in a cubin can be neither empty nor hold a NUL character");
  return success();
}

/// Inline PTX may synchronise threads, which MLIR has no way to say.
static void markAssemblyConvergent(llvm::Module &code) {
  for (llvm::Function &function : code)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto *call = dyn_cast<llvm::CallInst>(&instruction);
          call && call->isInlineAsm()) {
        call->setConvergent();
        call->setDoesNotThrow();
        function.setConvergent();
      }
}

LogicalResult CodeGenerator::translate(ModuleOp module) {
  if (failed(checkNames(module)) || (lineInfo && failed(addLineInfo(module))))
    return failure();
  Builder builder(module);
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  builder.getStringAttr(kTriple));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  builder.getStringAttr(
                      machine->createDataLayout().getStringRepresentation()));
  code = translateModuleToLLVMIR(module, *context, "tile");
  if (!code)
    return emitError(module.getLoc(), "cannot translate the module to LLVM IR");

  for (auto symbol : module.getOps<SymbolOpInterface>())
    if (llvm::GlobalValue *global = code->getNamedValue(symbol.getName());
        global && !(isa<llvm::Function>(global) && global->isDeclaration()))
      global->setName(escapeSymbol(symbol.getName()));
  markAssemblyConvergent(*code);
  if (optLevel > 0)
    llvm::for_each(*code, inlineAccesses);
  if (failed(linkLibdevice(*code, module)))
    return failure();
  return optimize(module.getLoc());
}

LogicalResult CodeGenerator::optimize(Location loc) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  // What leaves an outer loop would hold a register all through the inner one.
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback([&](StringRef pass,
                                                      const llvm::Any &unit) {
    return pass != "LICMPass" ||
           (hoists && llvm::any_cast<const llvm::Loop *>(unit)->isInnermost());
  });
  llvm::PassBuilder builder(machine.get(), {}, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, kRequiredPasses));
  if (optLevel > 0)
    llvm::cantFail(builder.parsePassPipeline(passes, kOptimizingPasses));
  passes.addPass(
      llvm::createModuleToFunctionPassAdaptor(llvm::LowerSwitchPass()));
  passes.run(*code, modules);
  for (llvm::Function &function : *code) {
    if (function.isDeclaration())
      continue;
    countWideLoopsFromZero(
        functions.getResult<llvm::LoopAnalysis>(function),
        functions.getResult<llvm::ScalarEvolutionAnalysis>(function));
    hideBranchesRoundWgmmas(function,
                            functions.getResult<llvm::LoopAnalysis>(function));
    lowerHalfCasts(function);
    exposeWideProducts(function);
    readSharedBaseOnce(function);
  }
  return takeErrors(loc);
}

LogicalResult CodeGenerator::takeErrors(Location loc) {
  if (errors.empty())
    return success();
  return emitError(loc) << "LLVM cannot compile the module:"
                        << std::exchange(errors, "");
}

std::string CodeGenerator::printLLVMIR() const {
  std::string text;
  llvm::raw_string_ostream(text) << *code;
  return text;
}

FailureOr<std::string> CodeGenerator::emitPTX(Location loc) {
  SmallString<0> ptx;
  {
    llvm::raw_svector_ostream stream(ptx);
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, /*DwoOut=*/nullptr,
                                     llvm::CodeGenFileType::AssemblyFile))
      return emitError(loc, "this build of LLVM cannot write PTX");
    passes.run(*code);
  }
  if (failed(takeErrors(loc)))
    return failure();
  return avoidPtxasFaults(ptx);
}
