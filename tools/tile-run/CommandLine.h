// tile-run's options.

#ifndef TILE_RUN_COMMANDLINE_H
#define TILE_RUN_COMMANDLINE_H

#include "llvm/Support/CommandLine.h"

namespace mlir::tile::run {

namespace cl = llvm::cl;

enum class DeviceKind : uint8_t { Auto, Gpu, Simulator, Interpreter };

/// What the command line says of one launch.
struct Step {
  std::string entry, grid;
  std::vector<std::string> arguments;
};

struct Options {
  /// Ends the process if an option is malformed.
  void parse(llvm::ArrayRef<const char *> words);

  std::string path;
  std::vector<Step> steps;

  cl::OptionCategory category{"tile-run options"};
  cl::cat ours{category};
  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE"),
                            ours};
  cl::list<std::string> arguments{
      cl::Positional, cl::desc("-- ARG... [--then [options] -- ARG...]..."),
      ours};
  cl::opt<std::string> entry{"entry", cl::value_desc("NAME"),
                             cl::desc("The kernel to run, if FILE has several"),
                             ours};
  cl::opt<std::string> function{
      "function", cl::value_desc("NAME"),
      cl::desc("Call this whole linalg function, instead of a kernel"), ours};
  cl::opt<std::string> grid{"grid", cl::value_desc("X[,Y[,Z]]"),
                            cl::desc("The number of tile blocks"), ours};
  cl::opt<DeviceKind> device{
      "device", cl::desc("Where to run"), cl::init(DeviceKind::Auto),
      cl::values(clEnumValN(DeviceKind::Auto, "auto",
                            "The GPU, or else the simulator (default)"),
                 clEnumValN(DeviceKind::Gpu, "gpu", "The first GPU"),
                 clEnumValN(DeviceKind::Simulator, "sim",
                            "The generated code, on the CPU"),
                 clEnumValN(DeviceKind::Interpreter, "interp",
                            "The reference interpreter")),
      ours};
  cl::opt<std::string> save{
      "save", cl::value_desc("DIR"),
      cl::desc("Write the buffer of each argument N to DIR/argN.npy"), ours};
  cl::list<unsigned> print{
      "print", cl::CommaSeparated, cl::value_desc("N"),
      cl::desc("Print the buffer of argument N, counted from 0"), ours};
  cl::list<std::string> expect{
      "expect", cl::value_desc("N=FILE.npy"),
      cl::desc("Fail unless the buffer of argument N ends up like this array"),
      ours};
  cl::opt<double> atol{
      "atol", cl::desc("--expect allows this difference (default: 0)"), ours};
  cl::opt<double> rtol{
      "rtol",
      cl::desc(
          "--expect also allows this share of the wanted value (default: 0)"),
      ours};
  cl::opt<bool> time{
      "time",
      cl::desc("Repeat the run on the GPU, and print the time of each launch"),
      ours};
  cl::opt<bool> signature{"signature", cl::desc("List the parameters and stop"),
                          ours};
  cl::opt<std::string> arch{
      "arch", cl::value_desc("sm_XY"),
      cl::desc("The target (default: the GPU's own, or sm_90a)"), ours};
  cl::opt<std::string> abi{
      "abi", cl::value_desc("portable|native"),
      cl::desc("The calling convention (default: portable)"), ours};
  cl::opt<std::string> assembleFor{
      "assemble-for", cl::value_desc("sm_XY"),
      cl::desc("Assemble the target's PTX for this newer GPU"), ours};
  cl::opt<unsigned> optLevel{"O",
                             cl::Prefix,
                             cl::init(3),
                             cl::value_desc("0..3"),
                             cl::desc("The optimisation level (default: 3)"),
                             ours};
  cl::opt<std::string> pipelineOptions{
      "pipeline-options", cl::desc("Further options of --tile-to-nvvm"), ours};
  cl::opt<uint64_t> seed{
      "seed", cl::value_desc("N"),
      cl::desc("Run the simulator's warps in a random order"), ours};
};

} // namespace mlir::tile::run

#endif // TILE_RUN_COMMANDLINE_H
