tile_add_library(TileInterpreter PCH Light DEPENDS TileDialect TileSupport)

# The loops over elements are optimised in every build, so that tests stay quick.
set_source_files_properties(AccessOrder.cpp Elements.cpp FloatFormat.cpp Memory.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
