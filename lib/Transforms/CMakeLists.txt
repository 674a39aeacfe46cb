tile_add_library(TileTransforms PCH Light DEPENDS TileAnalysis TileDialect TileSupport)
