tile_add_tool(tile-opt PCH Light DEPENDS TileCompiler)
