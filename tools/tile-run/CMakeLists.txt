tile_add_tool(tile-run PCH Light DEPENDS TileCompiler TileInterpreter TileRuntime TileSimulator)
