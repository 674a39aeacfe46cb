tile_tablegen(TMTensor.td
  TMTensorOps.h.inc -gen-op-decls
  TMTensorOps.cpp.inc -gen-op-defs
  TMTensorDialect.h.inc -gen-dialect-decls,-dialect=tm_tensor
  TMTensorDialect.cpp.inc -gen-dialect-defs,-dialect=tm_tensor)
tile_add_library(TileLinalgToTile PCH Light DEPENDS TileSupport TileTransforms)
