tile_add_tool(tile-opt PCH Light DEPENDS TileCompiler)
# A plugin that it loads must see this copy of the dialects, not that of libTile.so.
set_target_properties(tile-opt PROPERTIES ENABLE_EXPORTS ON)
