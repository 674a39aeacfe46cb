tile_tablegen(TileOps.td
  TileOps.h.inc -gen-op-decls
  TileOps.cpp.inc -gen-op-defs)
tile_tablegen(TileInterfaces.td
  TileInterfaces.h.inc -gen-op-interface-decls
  TileInterfaces.cpp.inc -gen-op-interface-defs)
tile_tablegen(TileBase.td
  TileDialect.h.inc -gen-dialect-decls,-dialect=tile
  TileDialect.cpp.inc -gen-dialect-defs,-dialect=tile)
tile_tablegen(TileAttrs.td
  TileEnums.h.inc -gen-enum-decls
  TileEnums.cpp.inc -gen-enum-defs
  TileAttrs.h.inc -gen-attrdef-decls,-attrdefs-dialect=tile
  TileAttrs.cpp.inc -gen-attrdef-defs,-attrdefs-dialect=tile)
tile_tablegen(TileTypes.td
  TileTypes.h.inc -gen-typedef-decls,-typedefs-dialect=tile
  TileTypes.cpp.inc -gen-typedef-defs,-typedefs-dialect=tile)
