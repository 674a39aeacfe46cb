tile_add_tool(tile-translate PCH Light DEPENDS TileCompiler TileReport)
