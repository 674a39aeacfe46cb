tile_add_library(TileGPUDialect PCH Light DEPENDS TileDialect TileSupport)
