#include "Compiler/Identity.h"
#include "Target/PTX/Toolkit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MD5.h"

#include <link.h>

using namespace mlir;
using namespace mlir::tile;

static bool holds(const dl_phdr_info &object, uintptr_t address) {
  return llvm::any_of(ArrayRef(object.dlpi_phdr, object.dlpi_phnum),
                      [&](const ElfW(Phdr) & segment) {
                        return segment.p_type == PT_LOAD &&
                               address - object.dlpi_addr - segment.p_vaddr <
                                   segment.p_memsz;
                      });
}

/// Adds the notes of a loaded program or library to a hash, if it holds Tile,
/// MLIR or LLVM. The linker's build id, a hash of the code, is among them.
static int hashNotes(dl_phdr_info *object, size_t, void *hash) {
  const std::array<uintptr_t, 3> landmarks = {
      reinterpret_cast<uintptr_t>(&describeCompiler),
      reinterpret_cast<uintptr_t>(&mlir::registerMLIRContextCLOptions),
      reinterpret_cast<uintptr_t>(&llvm::errs)};
  if (llvm::none_of(landmarks,
                    [&](uintptr_t address) { return holds(*object, address); }))
    return 0;
  for (const ElfW(Phdr) &segment :
       ArrayRef(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE)
      continue;
    ElfW(Addr) address = object->dlpi_addr + segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number.
    const auto *notes = reinterpret_cast<const char *>(address);
    static_cast<llvm::MD5 *>(hash)->update(StringRef(notes, segment.p_memsz));
  }
  return 0;
}

static void printFile(llvm::raw_ostream &out, StringRef name,
                      const std::optional<std::string> &path) {
  llvm::sys::fs::file_status status;
  out << name << ": ";
  if (!path || llvm::sys::fs::status(*path, status))
    out << "not found\n";
  else
    out << *path << ", " << status.getSize() << " bytes, modified at "
        << llvm::sys::toTimeT(status.getLastModificationTime()) << '\n';
}

std::string tile::describeCompiler() {
  llvm::MD5 build;
  dl_iterate_phdr(hashNotes, &build);
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "build: " << build.final().digest() << '\n';

  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.getDiagEngine().registerHandler([](Diagnostic &) {});
  printFile(out, "ptxas", findPtxas(UnknownLoc::get(&context)));
  printFile(out, "libdevice", findLibdevice(UnknownLoc::get(&context)));
  return text;
}
