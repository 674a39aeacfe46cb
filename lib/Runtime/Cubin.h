// Reads a cubin's ELF structure on the host.

#ifndef TILE_RUNTIME_CUBIN_H
#define TILE_RUNTIME_CUBIN_H

#include <elf.h>

#include <optional>
#include <string_view>
#include <vector>

namespace tilert {

class Cubin {
public:
  /// Throws unless `image` is a cubin whose tables, sections and segments all
  /// lie within it. The driver is given no size, so it cannot check that.
  explicit Cubin(std::string_view image);

  /// 90 for sm_90 and sm_90a.
  int getComputeCapability() const;
  /// The initial contents of a global.
  std::optional<std::string_view> findGlobal(std::string_view name) const;

  /// What follows the ELF file, where the driver does not look.
  std::string_view getTrailer() const { return image.substr(end); }

private:
  std::string_view getContents(size_t section) const;

  std::string_view image;
  size_t end = sizeof(Elf64_Ehdr);
  Elf64_Ehdr header;
  std::vector<Elf64_Shdr> sections;
};

} // namespace tilert

#endif // TILE_RUNTIME_CUBIN_H
