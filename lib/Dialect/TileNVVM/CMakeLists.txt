tile_tablegen(TileNVVM.td
  TileNVVMOps.h.inc -gen-op-decls
  TileNVVMOps.cpp.inc -gen-op-defs
  TileNVVMDialect.h.inc -gen-dialect-decls,-dialect=tile_nvvm
  TileNVVMDialect.cpp.inc -gen-dialect-defs,-dialect=tile_nvvm
  TileNVVMEnums.h.inc -gen-enum-decls
  TileNVVMEnums.cpp.inc -gen-enum-defs)
tile_add_library(TileNVVMDialect PCH NVVM)
