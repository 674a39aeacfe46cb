tile_add_unittest(TileDialectTests PCH Light DEPENDS TileDialect)
