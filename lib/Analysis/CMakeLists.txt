tile_add_library(TileAnalysis PCH Light DEPENDS TileDialect)
