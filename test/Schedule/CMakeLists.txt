tile_add_unittest(TileScheduleTests PCH Light DEPENDS TileCompiler)
