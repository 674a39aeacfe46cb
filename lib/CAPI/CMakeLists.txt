tile_add_library(TileCAPI PCH Light DEPENDS TileCompiler TileInterpreter TileSimulator)
