tile_add_library(TileToGPU PCH Light DEPENDS TileGPUAnalysis TileTransforms)
