tile_add_library(TileCAPI PCH Light DEPENDS TileCpuFunction)
