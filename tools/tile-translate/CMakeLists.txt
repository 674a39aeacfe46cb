tile_add_tool(tile-translate PCH Light DEPENDS TileCompiler TileReport)
# A plugin that it loads must see this copy of the dialects, not that of libTile.so.
set_target_properties(tile-translate PROPERTIES ENABLE_EXPORTS ON)
