tile_add_library(TileDialect PCH Light)
