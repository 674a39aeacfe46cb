tile_add_library(TileToBinary PCH NVVM DEPENDS TileCompiler TilePTX)
