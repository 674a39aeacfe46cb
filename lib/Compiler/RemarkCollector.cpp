#include "Compiler/RemarkCollector.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Remarks/YAMLRemarkSerializer.h"

#include <mutex>

using namespace mlir;
using namespace mlir::tile;
using Kind = CompileRemark::Kind;

/// LLVM's names for the kinds, in the order of `Kind`.
static constexpr llvm::remarks::Type kTypes[] = {
    llvm::remarks::Type::Passed, llvm::remarks::Type::Missed,
    llvm::remarks::Type::Failure, llvm::remarks::Type::Analysis};

static CompileRemark convert(const remark::detail::Remark &source) {
  CompileRemark remark;
  const auto *type = llvm::find(kTypes, source.getRemarkType());
  if (type != std::end(kTypes))
    remark.kind = static_cast<Kind>(type - kTypes);
  remark.pass = source.getCombinedCategoryName();
  remark.name = source.getRemarkName();
  if (source.getFunction() != "<unknown function>")
    remark.kernel = source.getFunction();
  for (const remark::detail::Remark::Arg &argument : source.getArgs())
    remark.message += (remark.message.empty() ? "" : "; ") + argument.val;
  if (auto position =
          dyn_cast<FileLineColLoc>(getSourceLocation(source.getLocation()))) {
    remark.file = position.getFilename().str();
    remark.line = position.getLine();
    remark.column = position.getColumn();
  }
  return remark;
}

namespace {
class Streamer final : public remark::detail::MLIRRemarkStreamerBase {
public:
  explicit Streamer(std::vector<CompileRemark> &remarks) : remarks(remarks) {}

  void streamOptimizationRemark(const remark::detail::Remark &remark) override {
    const std::scoped_lock lock(mutex);
    // Passes copy ops, and would say the same of each copy.
    CompileRemark converted = convert(remark);
    if (seen.insert(formatRemarks(converted)).second)
      remarks.push_back(std::move(converted));
  }

private:
  std::mutex mutex;
  llvm::StringSet<> seen;
  std::vector<CompileRemark> &remarks;
};
} // namespace

RemarkCollector::RemarkCollector(MLIRContext &context) : context(context) {
  // Only opening a file could make this fail.
  (void)remark::enableOptimizationRemarks(
      context, std::make_unique<Streamer>(remarks),
      std::make_unique<remark::RemarkEmittingPolicyAll>(),
      {".*", ".*", ".*", ".*", ".*"});
}

RemarkCollector::~RemarkCollector() { context.setRemarkEngine(nullptr); }

std::string tile::formatRemarks(ArrayRef<CompileRemark> remarks) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (const CompileRemark &remark : remarks) {
    if (!remark.file.empty())
      stream << remark.file << ":" << remark.line << ":" << remark.column
             << ": ";
    stream << "remark: ";
    if (!remark.kernel.empty())
      stream << remark.kernel << ": ";
    stream << remark.message << " [" << remark.pass << ", "
           << typeToStr(kTypes[llvm::to_underlying(remark.kind)]).lower()
           << "]\n";
  }
  return text;
}

std::string tile::formatRemarksAsYAML(ArrayRef<CompileRemark> remarks) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::remarks::YAMLRemarkSerializer serializer(stream);
  for (const CompileRemark &remark : remarks) {
    llvm::remarks::Remark entry;
    entry.RemarkType = kTypes[llvm::to_underlying(remark.kind)];
    entry.PassName = remark.pass;
    entry.RemarkName = remark.name;
    entry.FunctionName = remark.kernel;
    if (!remark.file.empty())
      entry.Loc = {remark.file, remark.line, remark.column};
    entry.Args.emplace_back("Remark", remark.message);
    serializer.emit(entry);
  }
  return text;
}
