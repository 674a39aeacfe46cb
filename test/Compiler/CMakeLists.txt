tile_add_unittest(TileCompilerTests PCH Light DEPENDS TileCompiler)
