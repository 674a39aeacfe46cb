#include "Support/ChildProcess.h"
#include "Support/Files.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Error.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;

MemoryFile::MemoryFile(StringRef contents) {
  const int lowest = memfd_create("tile", MFD_CLOEXEC);
  // A child's standard streams are replaced, and ours may be closed.
  if (lowest >= 0)
    descriptor = fcntl(lowest, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  error = descriptor < 0 ? llvm::errnoAsErrorCode()
                         : writeAll(descriptor, contents);
  close(lowest);
}

MemoryFile::~MemoryFile() { close(descriptor); }

std::string MemoryFile::getPath() const {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

std::string MemoryFile::read() const {
  auto bytes = llvm::MemoryBuffer::getOpenFile(
      descriptor, "", /*FileSize=*/-1, /*RequiresNullTerminator=*/false);
  return bytes ? (*bytes)->getBuffer().str() : "";
}

bool ChildEnd::ranOutOfTime() const {
  return signal == SIGALRM || signal == SIGPROF;
}

std::string ChildEnd::describe() const {
  if (ranOutOfTime())
    return "it ran out of time";
  return signal ? strsignal(signal)
                : "exit status " + std::to_string(exitStatus);
}

/// Only system calls, since this runs after `vfork`. The alarm and the
/// parent-death signal stay set when the child becomes another program.
static void prepareChild(pid_t parent, unsigned seconds) {
  for (int number = 1; number < NSIG; ++number) {
    // `nohup` is meant for children too.
    if (signal(number, SIG_DFL) == SIG_IGN &&
        (number == SIGHUP || number == SIGINT))
      signal(number, SIG_IGN);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent)
    _exit(EXIT_FAILURE);
  alarm(seconds);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
}

static llvm::ErrorOr<ChildEnd> waitFor(pid_t child) {
  int status = 0;
  // A host that ignores SIGCHLD gets no status. Callers check the output too.
  if (child < 0 ||
      (llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0) < 0 &&
       errno != ECHILD))
    return llvm::errnoAsErrorCode();
  if (WIFSIGNALED(status))
    return ChildEnd{.signal = WTERMSIG(status)};
  return ChildEnd{.exitStatus = WEXITSTATUS(status)};
}

llvm::ErrorOr<ChildEnd> tile::runProgram(ArrayRef<std::string> command,
                                         const MemoryFile &log,
                                         ArrayRef<const MemoryFile *> files,
                                         unsigned seconds) {
  for (const MemoryFile *file : files)
    if (file->getError())
      return file->getError();
  if (log.getError())
    return log.getError();
  std::vector<char *> words;
  for (const std::string &word : command)
    words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);

  // `posix_spawn` does the same, but cannot tie a child to its parent. Unlike
  // `fork`, this copies nothing and runs no handler of the host.
  const pid_t parent = getpid();
  volatile int startError = 0;
  const pid_t child = vfork(); // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    prepareChild(parent, seconds);
    dup2(log.getDescriptor(), STDOUT_FILENO);
    dup2(log.getDescriptor(), STDERR_FILENO);
    for (const MemoryFile *file : files)
      fcntl(file->getDescriptor(), F_SETFD, 0);
    execv(words.front(), words.data());
    startError = errno;
    _exit(EXIT_FAILURE);
  }
  llvm::ErrorOr<ChildEnd> end = waitFor(child);
  if (startError != 0)
    return std::error_code(startError, std::generic_category());
  return end;
}
