tile_add_tool(tile-run PCH Light DEPENDS TileCpuFunction TileRuntime)
