tile_add_tool(tile-reader PCH Light DEPENDS TileCompiler)
# The library runs it; users do not.
set_target_properties(tile-reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tile)
