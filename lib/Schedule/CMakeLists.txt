tile_add_library(TileSchedule PCH Light DEPENDS TileGPUTransforms TileToGPU)
