#include "Support/ChildProcess.h"
#include "Support/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Process.h"

#include <csignal>
#include <cstring>
#include <ctime>
#include <fcntl.h>
#include <fstream>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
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

/// Only system calls, since this also runs after `vfork`. The alarm and the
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
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    dup2(nothing, stream);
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

  // `posix_spawn` cannot tie a child to its parent, and `fork` is slow in a
  // large host.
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

/// A lock that another thread held at the fork is never released in the child,
/// which then stops using the CPU. It says so here, to be tried again: its exit
/// status would not reach a host that ignores SIGCHLD.
static volatile bool *isStuck = nullptr;

static void endIfStuck(int) {
  constexpr std::clock_t kLeastProgress = CLOCKS_PER_SEC / 2000;
  static std::clock_t earlier = 0;
  const std::clock_t now = std::clock();
  if (now - std::exchange(earlier, now) < kLeastProgress) {
    *isStuck = true;
    _exit(EXIT_FAILURE);
  }
}

[[noreturn]] static void becomeIsolated(pid_t parent, int output,
                                        function_ref<int()> body) {
  prepareChild(parent, /*seconds=*/0);
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  signal(SIGALRM, endIfStuck);
  const timeval period{.tv_usec = 100'000};
  const itimerval watch{period, period};
  setitimer(ITIMER_REAL, &watch, nullptr);
  if (ftruncate(output, 0) != 0 || lseek(output, 0, SEEK_SET) != 0)
    _exit(EXIT_FAILURE);
  // Neither a fatal error nor an exception may go on into the host's code.
  std::atexit([] { _exit(EXIT_FAILURE); });
  try {
    _exit(body());
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
}

llvm::ErrorOr<ChildEnd> tile::runIsolated(const MemoryFile &output,
                                          function_ref<int()> body) {
  constexpr int kMaxAttempts = 50;
  if (output.getError())
    return output.getError();
  const pid_t parent = getpid();
  void *const shared = mmap(nullptr, sizeof(bool), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED)
    return llvm::errnoAsErrorCode();
  const llvm::scope_exit unmap([&] { munmap(shared, sizeof(bool)); });
  auto *const gotStuck = static_cast<volatile bool *>(shared);
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    *gotStuck = false;
    const pid_t child = fork();
    if (child == 0) {
      isStuck = gotStuck;
      becomeIsolated(parent, output.getDescriptor(), body);
    }
    llvm::ErrorOr<ChildEnd> end = waitFor(child);
    if (!end || !*gotStuck)
      return end;
  }
  return std::errc::resource_deadlock_would_occur;
}

void tile::limitIsolated(std::chrono::milliseconds cpuTime,
                         size_t memoryBytes) {
  const itimerval timer{.it_value = {.tv_sec = cpuTime.count() / 1000,
                                     .tv_usec = cpuTime.count() % 1000 * 1000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  size_t pagesInUse = 0;
  rlimit memory{};
  if (!(std::ifstream("/proc/self/statm") >> pagesInUse) ||
      getrlimit(RLIMIT_AS, &memory) != 0)
    return;
  memory.rlim_cur = std::min<rlim_t>(
      memory.rlim_max,
      (pagesInUse * llvm::sys::Process::getPageSizeEstimate()) + memoryBytes);
  setrlimit(RLIMIT_AS, &memory);
}
