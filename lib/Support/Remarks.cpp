#include "TileDialect/Support/Remarks.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

Location tile::getSourceLocation(Location loc) {
  if (auto position = loc->findInstanceOf<FileLineColLoc>())
    return position;
  return loc;
}

static remark::RemarkOpts describe(Operation *op, StringRef pass,
                                   StringRef name) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    function = op->getParentOfType<FunctionOpInterface>();
  return remark::RemarkOpts::name(name).category(pass).function(
      function ? function.getName() : "");
}

static bool isSilent(Operation *op) {
  while (op->getParentOp())
    op = op->getParentOp();
  return op->hasAttr(tile::kNoRemarksAttr);
}

void tile::remarkPassed(Operation *op, StringRef pass, StringRef name,
                        const Twine &message) {
  if (!isSilent(op))
    remark::passed(getSourceLocation(op->getLoc()), describe(op, pass, name))
        << StringRef(message.str());
}

void tile::remarkMissed(Operation *op, StringRef pass, StringRef name,
                        const Twine &message) {
  if (!isSilent(op))
    remark::missed(getSourceLocation(op->getLoc()), describe(op, pass, name))
        << StringRef(message.str());
}
