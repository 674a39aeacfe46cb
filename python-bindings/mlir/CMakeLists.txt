# The files that a project adds to the folder `dialects` of its own copy of MLIR's bindings.
tile_tablegen(TileOps.td
  _tile_ops_gen.py -gen-python-op-bindings,-bind-dialect=tile
  _tile_enum_gen.py -gen-python-enum-bindings,-bind-dialect=tile)
install(FILES dialects/tile.py ${CMAKE_CURRENT_BINARY_DIR}/_tile_ops_gen.py
              ${CMAKE_CURRENT_BINARY_DIR}/_tile_enum_gen.py
        DESTINATION share/tile/python/dialects)
