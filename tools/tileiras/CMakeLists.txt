tile_add_tool(tileiras PCH Light DEPENDS TileCompiler TileIRImport TilePTX TileSupport)
# Kept out of bin/, so that it never shadows NVIDIA's unasked.
set_target_properties(tileiras PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tile)
target_compile_definitions(tileiras-main PRIVATE TILE_VERSION="${PROJECT_VERSION}")
