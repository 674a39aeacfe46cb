tile_add_library(TileCAPI PCH Light DEPENDS TileCompiler TileInterpreter TileSimulator)

# libTile.so on the shared MLIR. The self-contained build has its own, which holds LLVM.
add_library(TileShared SHARED ${PROJECT_SOURCE_DIR}/cmake/Empty.cpp)
target_link_libraries(TileShared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,TileCAPI> MLIR LLVM)
# Our symbols stay visible: MLIR tells types apart by the addresses of inline variables.
target_link_options(TileShared PRIVATE -Wl,--no-undefined,--build-id)
set_target_properties(TileShared PROPERTIES OUTPUT_NAME Tile)
