#include "Version.h"
#include "Compiler/Identity.h"
#include "Target/TileIR/Container.h"
#include "TileDialect/Support/Target.h"

#include "llvm/Support/Process.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;

void tile::printTileirasVersion(llvm::raw_ostream &out) {
  // cuTile.jl decides by the first V<major>.<minor>.<patch> which flags to
  // send.
  out << "tileiras from Tile " TILE_VERSION ", for Tile IR V" << kMajorVersion
      << '.' << kNewestMinorVersion << ".0\n"
      << describeCompiler();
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

std::string tile::describeGPUs() {
  constexpr int kCapabilityLimit = 1000;
  std::string text = "\nGPUS:\n";
  for (int sm = 0; sm < kCapabilityLimit; ++sm)
    if (const std::string name = "sm_" + std::to_string(sm);
        Architecture::find(name))
      text += "  --gpu-name=" + name + '\n';
  return text;
}
