tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls,-name=TileGPUToNVVM)
tile_add_library(TileGPUToNVVM PCH NVVM DEPENDS TileGPUAnalysis TileGPUTransforms TileNVVMDialect)
