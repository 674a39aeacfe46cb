#ifndef FORMULA_WARNNARROWACCESSES_H
#define FORMULA_WARNNARROWACCESSES_H

#include "mlir/Pass/Pass.h"

namespace formula {

/// Warns of each load and store of a kernel whose vector is not known to be
/// aligned for the widest access that a thread can make.
std::unique_ptr<mlir::Pass> createWarnNarrowAccessesPass();

} // namespace formula

#endif // FORMULA_WARNNARROWACCESSES_H
