tile_add_library(TileIRImport PCH Light DEPENDS TileDialect)
