// What one compilation did to each source line, and the page that shows it.

#ifndef TILE_REPORT_REPORT_H
#define TILE_REPORT_REPORT_H

#include "TileDialect/Compiler/Compile.h"

#include <compare>
#include <map>

namespace mlir::tile::report {

/// Line 0 means that it is unknown.
struct Position {
  std::string file;
  unsigned line = 0;

  auto operator<=>(const Position &) const = default;
};

Position getPosition(Location loc);

/// The whole program at one stage.
struct Listing {
  struct Line {
    std::string text;
    Position origin;
  };
  std::string title;
  std::vector<Line> lines;
};

Listing listModule(StringRef title, ModuleOp module);

/// Reads the line info of `ptx`, which names some of `files`.
Listing listPTX(StringRef ptx, ArrayRef<std::string> files);

struct KernelPlan {
  /// How one load, MMA or store is carried out.
  struct Step {
    Position origin;
    std::string what;
    std::string how;
    /// 0 unless it is a load that runs ahead.
    int64_t stages = 0;
  };
  struct Role {
    std::string name;
    int64_t warps = 0;
    /// 0 unless the roles trade registers.
    int64_t registers = 0;
  };
  KernelResources resources;
  int64_t threads = 0;
  int64_t sharedBytes = 0;
  /// These are empty if the input had been lowered past its plan.
  std::vector<Role> roles;
  std::vector<Step> steps;
  int64_t sharedBudget = 0;
};

struct SourceFile {
  std::string name;
  /// Why the text is missing, if it is.
  std::string problem;
  /// The lines to show, by number.
  std::map<unsigned, std::string> lines;
};

struct Report {
  /// Adds it if it is new.
  KernelPlan &getKernel(StringRef name);

  std::string input;
  /// As in "sm_90a".
  std::string arch;
  bool isNative = false;
  unsigned optLevel = 0;
  std::vector<KernelPlan> kernels;
  std::vector<CompileRemark> remarks;
  /// The stages of IR.
  std::vector<Listing> stages;
  Listing ptx;
  std::vector<SourceFile> sources;
};

/// Compiles `module` to a cubin, with line info. `sources` has the input's
/// text, if it was text. The context must not be multithreaded.
FailureOr<Report> gatherReport(ModuleOp module, StringRef input,
                               const llvm::SourceMgr &sources,
                               CompileOptions options);

/// The files that the report's positions name: all of one that `sources` has,
/// and of any other the lines around those positions.
std::vector<SourceFile> readSources(const Report &report,
                                    const llvm::SourceMgr &sources);

/// A page that needs no other file.
std::string renderHTML(const Report &report);

} // namespace mlir::tile::report

#endif // TILE_REPORT_REPORT_H
