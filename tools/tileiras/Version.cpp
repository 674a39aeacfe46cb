#include "Version.h"
#include "Target/PTX/Toolkit.h"
#include "Target/TileIR/Container.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MD5.h"
#include "llvm/Support/Process.h"

#include <link.h>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;

/// Adds the notes of a loaded program or library to a hash. The linker's build
/// id, which is a hash of the code, is among them.
static int hashNotes(dl_phdr_info *object, size_t, void *hash) {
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

void tile::printTileirasVersion(llvm::raw_ostream &out) {
  llvm::MD5 build;
  dl_iterate_phdr(hashNotes, &build);
  // cuTile.jl decides by the first V<major>.<minor>.<patch> which flags to
  // send.
  out << "tileiras from Tile " TILE_VERSION ", for Tile IR V" << kMajorVersion
      << '.' << kNewestMinorVersion << ".0\n"
      << "build: " << build.final().digest() << '\n';

  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.getDiagEngine().registerHandler([](Diagnostic &) {});
  printFile(out, "ptxas", findPtxas(UnknownLoc::get(&context)));
  printFile(out, "libdevice", findLibdevice(UnknownLoc::get(&context)));
  // A kernel that comes from the client's cache would not be dumped.
  if (std::optional<std::string> folder =
          llvm::sys::Process::GetEnv("TILE_DUMP_DIR"))
    out << "TILE_DUMP_DIR: " << *folder << '\n';
}

void tile::printBytecodeVersions(llvm::raw_ostream &out) {
  for (unsigned minor = kOldestMinorVersion; minor <= kNewestMinorVersion;
       ++minor)
    out << kMajorVersion << '.' << minor << '\n';
}
