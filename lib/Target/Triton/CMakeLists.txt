tile_tablegen(TritonOps.td
  TritonOps.h.inc -gen-op-decls
  TritonOps.cpp.inc -gen-op-defs
  TritonDialect.h.inc -gen-dialect-decls,-dialect=tt
  TritonDialect.cpp.inc -gen-dialect-defs,-dialect=tt
  TritonEnums.h.inc -gen-enum-decls
  TritonEnums.cpp.inc -gen-enum-defs
  TritonTypes.h.inc -gen-typedef-decls,-typedefs-dialect=tt
  TritonTypes.cpp.inc -gen-typedef-defs,-typedefs-dialect=tt)
tile_add_library(TileTritonImport PCH Light
  DEPENDS TileDialect TileGPUAnalysis TileTransforms)
