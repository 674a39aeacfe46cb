// Diagnostic handlers and the remark engine belong to a context. So each thread
// has its own, and kernels and messages cross over as text.

#include "Compiler/CompileKernels.h"
#include "Target/Sequence/LaunchSequence.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/Threading.h"

#include <future>

using namespace mlir;
using namespace mlir::tile;

/// Each takes about 100 MB, and so does its ptxas.
constexpr size_t kMaxThreads = 8;

namespace {
struct Message {
  DiagnosticSeverity severity;
  std::string location, text;
};

struct Job {
  std::string kernel, schedule;
  FailureOr<CompileResult> result = failure();
  /// Each diagnostic, followed by its notes.
  std::vector<std::vector<Message>> diagnostics;

  void run(MLIRContext &context, CompileOptions options);
  void report(MLIRContext *context) const;
};
} // namespace

static std::string print(Operation *op) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  op->print(stream, OpPrintingFlags().enableDebugInfo().useLocalScope());
  return text;
}

void Job::run(MLIRContext &context, CompileOptions options) {
  const auto describe = [](const Diagnostic &each) {
    return Message{each.getSeverity(), debugString(each.getLocation()),
                   each.str()};
  };
  const ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    diagnostics.push_back({describe(diagnostic)});
    llvm::append_range(diagnostics.back(),
                       llvm::map_range(diagnostic.getNotes(), describe));
  });
  const auto module = parseSourceString<ModuleOp>(kernel, &context);
  const auto schedules =
      parseSourceString<ModuleOp>("module {" + schedule + "}", &context);
  options.schedules = schedule.empty() ? nullptr : schedules.get();
  if (module && schedules)
    result = compileKernels(*module, options, OutputKind::Cubin);
}

void Job::report(MLIRContext *context) const {
  const auto locate = [&](const Message &message) -> Location {
    auto parsed = dyn_cast_if_present<LocationAttr>(
        parseAttribute(message.location, context));
    return parsed ? parsed : UnknownLoc::get(context);
  };
  for (const ArrayRef<Message> messages : diagnostics) {
    InFlightDiagnostic diagnostic = context->getDiagEngine().emit(
        locate(messages.front()), messages.front().severity);
    diagnostic << messages.front().text;
    for (const Message &note : messages.drop_front())
      diagnostic.attachNote(locate(note)) << note.text;
  }
}

FailureOr<std::vector<CompileResult>>
tile::compileEachKernel(ArrayRef<EntryOp> kernels,
                        const CompileOptions &options) {
  std::vector<CompileResult> results;
  if (kernels.empty())
    return results;
  MLIRContext *home = kernels.front()->getContext();
  std::vector<Job> jobs;
  for (EntryOp kernel : kernels) {
    jobs.push_back({print(*isolateKernel(kernel))});
    if (ModuleOp given = options.schedules)
      if (Operation *request = given.lookupSymbol(kernel.getName()))
        jobs.back().schedule = print(request);
  }
  CompileOptions shared = options;
  shared.configurePasses = nullptr;
  shared.timing = nullptr;
  shared.keepStages = false;

  // Jobs start in order, so all before a failed one still finish.
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    MLIRContext context(home->getDialectRegistry(),
                        MLIRContext::Threading::DISABLED);
    context.printOpOnDiagnostic(false);
    for (size_t number = next++; number < jobs.size(); number = next++) {
      jobs[number].run(context, shared);
      if (failed(jobs[number].result))
        next = jobs.size();
    }
  };
  const TimingScope timing = options.timing
                                 ? options.timing->nest("Kernels of functions")
                                 : TimingScope();
  // A caller's hook need not be thread-safe.
  const size_t threads =
      std::min<size_t>({options.afterStage ? 1 : kMaxThreads, jobs.size(),
                        llvm::hardware_concurrency().compute_thread_count()});
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < threads)
    helpers.push_back(std::async(work));
  work();
  for (std::future<void> &helper : helpers)
    helper.get();

  for (Job &job : jobs) {
    job.report(home);
    if (failed(job.result))
      return failure();
    results.push_back(std::move(*job.result));
  }
  return results;
}
