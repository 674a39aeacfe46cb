#include "CommandLine.h"

using namespace llvm;

static constexpr StringLiteral kOverview = R"(Runs tile kernels

  An ARG is a number, or for a pointer a .npy file, zeros:4x4xbf16 or
  iota:10xi32. A leading @ passes the array's sizes and strides too.

  --then starts another launch, with its own ARGs and, where they change, its
  own --entry and --grid. Arguments are numbered from 0 through all launches,
  and the ARG argN or @argN passes the buffer of an earlier launch again.

  --function takes one ARG for each argument, and no grid. A scalar is a number
  or an array of rank 0. --print and --expect then count results, --save writes
  DIR/resultN.npy, and with none of these the results are printed.
)";

void mlir::tile::run::Options::parse(ArrayRef<const char *> words) {
  cl::ResetAllOptionOccurrences();
  steps.clear();
  SmallVector<const char *> flags{words.consume_front()};
  while (true) {
    const ArrayRef<const char *> own =
        words.take_until([](StringRef word) { return word == "--then"; });
    // LLVM's parser would read `@a.npy` as a file of further options.
    const ArrayRef<const char *> ownFlags = own.take_until(
        [](StringRef word) { return word == "--" || word.starts_with("@"); });
    append_range(flags, ownFlags);
    // The options keep their values from the launch before.
    arguments.clear();
    cl::ParseCommandLineOptions(static_cast<int>(flags.size()), flags.data(),
                                kOverview);
    if (steps.empty())
      path = file;
    steps.push_back({entry, grid, arguments});
    for (const StringRef word : own.drop_front(ownFlags.size()))
      if (word != "--")
        steps.back().arguments.push_back(word.str());
    if (own.size() == words.size())
      return;
    words = words.drop_front(own.size() + 1);
    // The parser wants a FILE each time; only the first counts.
    flags = {flags.front(), "-"};
  }
}
