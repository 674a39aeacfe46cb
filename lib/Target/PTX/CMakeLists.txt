tile_add_library(TilePTX PCH NVVM DEPENDS TileSupport)
