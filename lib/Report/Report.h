// What one compilation did to each source line, and the page that shows it.

#ifndef TILE_REPORT_REPORT_H
#define TILE_REPORT_REPORT_H

#include "Schedule/Iteration.h"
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

/// One iteration of a pipelined loop, as the cycle model sees it.
struct LoopChart {
  /// A `tile_gpu::Span` that outlives the IR.
  struct Bar {
    std::string op;
    Position origin;
    tile_gpu::Unit unit;
    double start, end;
    /// Whether the warp goes on meanwhile.
    bool isAsync = false;
  };
  Position origin;
  double cycles = 0;
  std::string bound;
  std::array<double, tile_gpu::kNumUnits> load{};
  int64_t warps = 0;
  /// How many share an SM.
  int64_t blocks = 1;
  bool hasInnerLoop = false;
  bool pingPongs = false;
  /// As in `tile_gpu::Spans`, but the copying role's transfers are apart. A
  /// transfer may end in a later iteration.
  std::vector<Bar> path, uses, transfers, copies;
};

/// The loops with MMAs in flight, a ring or prefetched loads, in program order.
/// The kernel's shared memory must have just been allocated.
std::vector<std::pair<Operation *, LoopChart>> chartLoops(EntryOp kernel);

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
  std::vector<LoopChart> loops;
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

/// For any text that the page does not supply itself.
std::string escape(StringRef text);

/// How a page refers to a source line.
struct Link {
  std::string anchor;
  /// As HTML. It is empty if the line is unknown.
  std::string text;
};

/// Two iterations, as rows of inline SVG.
void drawLoop(raw_ostream &out, const LoopChart &chart,
              function_ref<Link(const Position &)> getLink);

/// A page that needs no other file.
std::string renderHTML(const Report &report);

} // namespace mlir::tile::report

#endif // TILE_REPORT_REPORT_H
