tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls,-name=TileToGPU)
tile_add_library(TileToGPU PCH Light DEPENDS TileGPUAnalysis TileTransforms)
