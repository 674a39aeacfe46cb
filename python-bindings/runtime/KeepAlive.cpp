// The runtime's thread must not wait for the GIL, which the interpreter may
// never give up again. It leaves what it is done with for Python to drop.

#include "KeepAlive.h"

#include <mutex>

using namespace tilert;
using namespace tilert::python;

namespace {
struct Finished {
  std::mutex mutex;
  std::vector<std::shared_ptr<void>> objects;
  bool isInterpreterUp = true;
};
} // namespace

static Finished &getFinished() {
  static Finished &finished = *new Finished;
  return finished;
}

static int dropFinished(void *) {
  Finished &finished = getFinished();
  // Declared first, so that finalisers run with the mutex free.
  std::vector<std::shared_ptr<void>> dropped;
  const std::scoped_lock lock(finished.mutex);
  dropped.swap(finished.objects);
  return 0;
}

static void finish(std::shared_ptr<void> *kept) {
  const std::unique_ptr<std::shared_ptr<void>> objects(kept);
  Finished &finished = getFinished();
  const std::scoped_lock lock(finished.mutex);
  finished.objects.push_back(std::move(*objects));
  if (finished.isInterpreterUp && finished.objects.size() == 1)
    Py_AddPendingCall(dropFinished, nullptr);
}

void tilert::python::keepAlive(const Stream &stream,
                               std::shared_ptr<void> objects) {
  // Pending calls run only in the main thread, which may be asleep.
  dropFinished(nullptr);
  stream.retain(std::unique_ptr<std::shared_ptr<void>, decltype(&finish)>(
      new std::shared_ptr<void>(std::move(objects)), finish));
}

void tilert::python::bindKeepAlive() {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    const std::scoped_lock lock(getFinished().mutex);
    getFinished().isInterpreterUp = false;
  }));
}
