tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls,-name=LinalgToTile)
tile_add_library(TileLinalgToTile PCH Light DEPENDS TileSupport TileTransforms)
