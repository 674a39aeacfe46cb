tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls,-name=TileGPU)
tile_add_library(TileGPUTransforms PCH Light DEPENDS TileGPUAnalysis TileTransforms)
