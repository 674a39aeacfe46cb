tile_add_unittest(TileSupportTests PCH Light DEPENDS TileSupport)
