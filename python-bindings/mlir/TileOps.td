include "TileDialect/Dialect/Tile/TileOps.td"
