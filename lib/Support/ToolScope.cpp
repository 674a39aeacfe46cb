#include "Support/ToolScope.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <cstdio>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

using llvm::StringRef;
using mlir::tile::ToolScope;

static constexpr std::pair<int, llvm::StringLiteral> kEndingSignals[] = {
    {SIGHUP, "stopped by SIGHUP"},
    {SIGINT, "stopped by SIGINT"},
    {SIGTERM, "stopped by SIGTERM"},
    {SIGXCPU, "stopped by the limit on CPU time"},
    {SIGPIPE, "cannot write the output: Broken pipe"},
};

static StringRef toolName;
static pthread_t mainThread;

/// Safe in a signal handler.
static void printError(StringRef message, StringRef cause = "") {
  auto toPart = [](StringRef text) {
    return iovec{const_cast<char *>(text.data()), text.size()};
  };
  const iovec parts[] = {toPart(toolName), toPart(": error: "), toPart(message),
                         toPart(cause), toPart("\n")};
  (void)writev(STDERR_FILENO, parts, std::size(parts));
}

static void endBySignal(int number) {
  // The main thread holds signals back while it has a file half written.
  if (number != SIGPIPE && !pthread_equal(pthread_self(), mainThread)) {
    pthread_kill(mainThread, number);
    return;
  }
  for (auto [known, message] : kEndingSignals)
    if (known == number)
      printError(message);
  if (number == SIGPIPE)
    _exit(EXIT_FAILURE);
  // A shell stops a script only if its child died of the signal.
  signal(number, SIG_DFL);
  raise(number);
}

/// The simulator and the GPU print through the C library.
static void checkStandardOutput() {
  llvm::outs().flush();
  std::error_code error = llvm::outs().error();
  errno = EIO;
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    error = llvm::errnoAsErrorCode();
  if (!error)
    return;
  printError("cannot write standard output: ", error.message());
  _exit(EXIT_FAILURE);
}

void mlir::tile::hideRegisteredOptions() {
  for (auto &[name, option] : llvm::cl::getRegisteredOptions())
    if (option->getOptionHiddenFlag() == llvm::cl::NotHidden &&
        name != "help" && name != "help-list" && name != "version")
      option->setHiddenFlag(llvm::cl::Hidden);
}

ToolScope::ToolScope(int &argc, char **&argv) {
  toolName = llvm::sys::path::filename(argv[0]);
  mainThread = pthread_self();
  // LLVM replaces the handlers even of signals that `nohup` had ignored.
  struct sigaction inherited[std::size(kEndingSignals)];
  for (auto [entry, action] : llvm::zip(kEndingSignals, inherited))
    sigaction(entry.first, nullptr, &action);
  init.emplace(argc, argv, /*InstallPipeSignalExitHandler=*/false);
  for (auto [entry, action] : llvm::zip(kEndingSignals, inherited)) {
    if (action.sa_handler != SIG_IGN || entry.first == SIGPIPE)
      action.sa_handler = endBySignal;
    action.sa_flags = SA_ONSTACK | SA_RESTART;
    sigaction(entry.first, &action, nullptr);
  }
  // A write past `ulimit -f` then fails as one to a full disk does.
  signal(SIGXFSZ, SIG_IGN);

  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    printError("out of memory");
    _exit(EXIT_FAILURE);
  });
  // The stream must exist by now, to be destroyed only after the check.
  llvm::outs().flush();
  std::atexit(checkStandardOutput);
  hideRegisteredOptions();
}
