tile_add_plugin(TilePlugin PCH Light)
target_compile_definitions(TilePlugin-entry PRIVATE TILE_VERSION="${PROJECT_VERSION}")
