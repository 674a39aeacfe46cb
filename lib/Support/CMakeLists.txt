tile_add_library(TileSupport PCH Light)
