tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls,-name=TileSchedule)
tile_add_library(TileSchedule PCH Light DEPENDS TileGPUTransforms TileToGPU)
