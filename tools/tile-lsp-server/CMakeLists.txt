tile_add_tool(tile-lsp-server PCH Light DEPENDS TileCompiler)
