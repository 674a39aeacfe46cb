// `llvm::runOnNewStack` would start a thread, whose stack counts as data, and
// end the process if it could not.

#include "Support/LargeStack.h"
#include "Support/Limits.h"

#include <exception>
#include <sys/mman.h>
#include <ucontext.h>

using namespace mlir;

namespace {
struct StackCall {
  function_ref<LogicalResult()> body;
  LogicalResult result = failure();
  std::exception_ptr exception = nullptr;
};
} // namespace

/// `makecontext` cannot pass a pointer.
static thread_local StackCall *activeCall = nullptr;

static void runActiveCall() {
  try {
    activeCall->result = activeCall->body();
  } catch (...) {
    activeCall->exception = std::current_exception();
  }
}

LogicalResult tile::runOnLargeStack(function_ref<LogicalResult()> body) {
  constexpr size_t kBytes = kMaxInputOps * 2048;
  void *stack = activeCall ? MAP_FAILED
                           : mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE |
                                      MAP_STACK | MAP_GROWSDOWN,
                                  /*fd=*/-1, /*offset=*/0);
  // This is such a stack already, or `ulimit -v` allows none.
  if (stack == MAP_FAILED)
    return body();

  StackCall call{body};
  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack, .ss_size = kBytes};
  callee.uc_link = &caller;
  makecontext(&callee, runActiveCall, 0);
  activeCall = &call;
  swapcontext(&caller, &callee);
  activeCall = nullptr;
  munmap(stack, kBytes);
  if (call.exception)
    std::rethrow_exception(call.exception);
  return call.result;
}
