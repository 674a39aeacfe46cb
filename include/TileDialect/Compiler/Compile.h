// The compiler's entry points, shared by every tool and binding.
//
// A function that fails has reported why through the diagnostic engine of the
// context, which must hold the dialects of `registerDialects`.

#ifndef TILEDIALECT_COMPILER_COMPILE_H
#define TILEDIALECT_COMPILER_COMPILE_H

#include "TileDialect/Compiler/Pipelines.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <functional>
#include <string>
#include <vector>

namespace llvm {
class SourceMgr;
} // namespace llvm

namespace mlir {
class TimingScope;
} // namespace mlir

namespace mlir::tile {

/// Reads and verifies MLIR text, MLIR bytecode or Tile IR bytecode, of any
/// stage. The buffer's identifier is the file name in locations. Input that is
/// too large or too deeply nested is refused. Tile IR has hints for each GPU:
/// those for `arch`, by default sm_90a, are kept.
OwningOpRef<ModuleOp> loadModule(llvm::MemoryBufferRef input,
                                 MLIRContext &context, StringRef arch = "");

/// `loadModule` on a file, or on standard input if `path` is "-". Text stays in
/// `sources`, where a `SourceMgrDiagnosticHandler` finds the lines to quote.
OwningOpRef<ModuleOp> loadModuleFile(StringRef path, llvm::SourceMgr &sources,
                                     MLIRContext &context, StringRef arch = "");

/// Writes the whole of `contents` to `path` or leaves it as it was. "-" is
/// standard output.
LogicalResult writeFile(StringRef path, StringRef contents,
                        MLIRContext &context);

struct CompileOptions {
  /// The GPU to generate code for. Empty means the one that partly lowered
  /// input records, or else sm_90a. Naming another than that is an error.
  std::string arch;
  /// The calling convention, `portable` or `native`. Empty means the one that
  /// the input records, or else `portable`.
  std::string abi;
  /// The GPU that ptxas assembles for, if newer than `arch`: sm_80 code runs on
  /// Hopper with "sm_90" here.
  std::string assembleFor;
  /// 0 to 3.
  unsigned optLevel = 3;
  /// Whether the PTX and the cubin map instructions to source lines.
  bool lineInfo = false;
  /// Further options of `--tile-to-nvvm`, as in "hoist=false".
  std::string pipelineOptions;
  /// Whether the result holds the module as it is after each pass.
  bool keepStages = false;
  /// If set, sees each pass manager before it runs, to add instrumentation.
  std::function<LogicalResult(PassManager &)> configurePasses;
  /// If set, the passes, code generation and ptxas are timed within it.
  TimingScope *timing = nullptr;
  /// If set, its schedules are used instead of a search. `loadModule` reads it
  /// from the text of an earlier result's `schedules`.
  ModuleOp schedules = nullptr;
  /// Whether the result holds the schedules and the candidates.
  bool keepSchedules = false;
  /// If set, adds passes after stages of the pipeline. Registered passes can
  /// instead be named in `pipelineOptions`, as in "after-optimize=cse", which a
  /// reproducer then repeats. With either, the IR is verified after each pass.
  StageHook afterStage;
  /// Whether remarks go to the result, which takes the place of the context's
  /// remark engine. Otherwise they go to that engine, if there is one.
  bool collectRemarks = true;
};

enum class OutputKind : uint8_t { LLVMIR, PTX, Cubin };

/// One decision of the compiler, with its reason.
struct CompileRemark {
  enum class Kind : uint8_t { Passed, Missed, Failure, Analysis };
  Kind kind = Kind::Analysis;
  std::string pass;
  std::string name;
  std::string kernel;
  std::string message;
  /// Empty, with line and column 0, if the position is unknown.
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

/// What ptxas reports for one kernel.
struct KernelResources {
  std::string kernel;
  /// Per thread.
  int64_t registers = 0;
  int64_t stackBytes = 0;
  int64_t spillStoreBytes = 0;
  int64_t spillLoadBytes = 0;
  /// Per block, without the dynamic part of the native convention.
  int64_t staticSharedBytes = 0;
  /// Whether it made each wgmma wait for the one before.
  bool isSerialized = false;
};

/// The whole module at one point of the compilation.
struct CompileStage {
  /// "input", the pass that has just run, or at the end "llvm-ir".
  std::string name;
  /// MLIR with locations, or LLVM IR.
  std::string text;
};

/// One of the best schedules that the search found for a kernel.
struct ScheduleCandidate {
  std::string kernel;
  /// The attribute, as text.
  std::string schedule;
  /// As in "about 4200 cycles, bound by L2; 150 of 168 registers".
  std::string estimate;
  /// The op that asks for it within `CompileOptions::schedules`, as text.
  std::string request;
};

struct CompileResult {
  /// The LLVM IR, PTX or cubin that was asked for.
  std::string output;
  /// The PTX, unless LLVM IR was asked for.
  std::string ptx;
  std::vector<CompileRemark> remarks;
  /// One entry for each kernel, if a cubin was asked for.
  std::vector<KernelResources> resources;
  /// Empty without `keepStages`.
  std::vector<CompileStage> stages;
  /// Empty without `keepSchedules`.
  std::string schedules;
  /// What `schedules` lists. Each kernel's chosen one is its first.
  std::vector<ScheduleCandidate> candidates;
};

/// Lowers `module` in place, from whichever stage it is at, to the last stage
/// with typed GPU instructions: the `llvm`, `nvvm` and `tile_nvvm` dialects.
FailureOr<std::vector<CompileRemark>>
lowerToNVVM(ModuleOp module, const CompileOptions &options);

/// Compiles `module`, from whichever stage it is at, and leaves it unchanged.
/// Where ptxas spills, it starts again with another schedule. A cubin also
/// holds a launch sequence for each whole function, whose kernels are compiled
/// in other threads and contexts, out of sight of `configurePasses`. Both this
/// and `lowerToNVVM` save each stage, the remarks and a reproducer in a new
/// folder under $TILE_DUMP_DIR, if that is set. One context serves one call at
/// a time.
FailureOr<CompileResult> compile(ModuleOp module, const CompileOptions &options,
                                 OutputKind kind = OutputKind::Cubin);

/// One `FILE:LINE:COL: remark: ...` line for each remark.
std::string formatRemarks(ArrayRef<CompileRemark> remarks);

/// The remarks as YAML documents, in LLVM's remark format.
std::string formatRemarksAsYAML(ArrayRef<CompileRemark> remarks);

} // namespace mlir::tile

#endif // TILEDIALECT_COMPILER_COMPILE_H
