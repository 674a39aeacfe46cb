tile_tablegen(TileGPUOps.td
  TileGPUOps.h.inc -gen-op-decls
  TileGPUOps.cpp.inc -gen-op-defs)
tile_tablegen(TileGPUBase.td
  TileGPUDialect.h.inc -gen-dialect-decls,-dialect=tile_gpu
  TileGPUDialect.cpp.inc -gen-dialect-defs,-dialect=tile_gpu
  TileGPUEnums.h.inc -gen-enum-decls
  TileGPUEnums.cpp.inc -gen-enum-defs
  TileGPUAttrs.h.inc -gen-attrdef-decls,-attrdefs-dialect=tile_gpu
  TileGPUAttrs.cpp.inc -gen-attrdef-defs,-attrdefs-dialect=tile_gpu
  TileGPUTypes.h.inc -gen-typedef-decls,-typedefs-dialect=tile_gpu
  TileGPUTypes.cpp.inc -gen-typedef-defs,-typedefs-dialect=tile_gpu)
