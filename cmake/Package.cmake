# libTile.so on the system's MLIR, and what `cmake --install` gives.

add_library(TileShared SHARED cmake/Empty.cpp)
tile_link_all_libraries(TileShared)
target_link_libraries(TileShared PUBLIC MLIR LLVM)
# The build ID is part of the keys of the compile cache.
target_link_options(TileShared PRIVATE -Wl,--no-undefined)
target_compile_features(TileShared INTERFACE cxx_std_20)
set_target_properties(TileShared PROPERTIES OUTPUT_NAME Tile EXPORT_NAME Compiler)
set_target_properties(TileRuntime PROPERTIES EXPORT_NAME Runtime)

# Installed files find each other by relative paths, and MLIR where it was at build time.
get_property(tools GLOBAL PROPERTY TILE_TOOLS)
foreach(target TileShared TileRuntime TilePlugin ${tools})
  set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  if(target IN_LIST tools)
    get_target_property(folder ${target} RUNTIME_OUTPUT_DIRECTORY)
  endif()
  file(RELATIVE_PATH libraries ${folder} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  file(RELATIVE_PATH folder ${PROJECT_BINARY_DIR} ${folder})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
  if(NOT target STREQUAL "TileRuntime")
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${LLVM_LIBRARY_DIR})
  endif()
  if(NOT target MATCHES "TileRuntime|tile-reader")
    add_dependencies(${target} tile-reader)
  endif()
  install(TARGETS ${target} EXPORT TileTargets DESTINATION ${folder} INCLUDES DESTINATION include)
endforeach()

install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION include FILES_MATCHING
        PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)
install(FILES LICENSE DESTINATION share/doc/tile)

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/CMakeFiles/package)
configure_package_config_file(cmake/TileConfig.cmake.in ${package}/TileConfig.cmake
                              INSTALL_DESTINATION lib/cmake/Tile)
write_basic_package_version_file(${package}/TileConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${package}/ DESTINATION lib/cmake/Tile)
install(EXPORT TileTargets NAMESPACE Tile:: DESTINATION lib/cmake/Tile)
