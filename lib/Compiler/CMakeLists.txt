tile_add_library(TileCompiler PCH NVVM DEPENDS
  TileDialect
  TileNVVMDialect
  TileSupport
  TileTransforms
)
