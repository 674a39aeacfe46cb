# The target `standalone`: the tools in build/standalone, for a machine that has no LLVM.
#
# One library, libTile.so, holds the object files of the ordinary build and what they need of
# LLVM's static archives. Each tool is a few bytes that call into it.

set(root ${PROJECT_BINARY_DIR}/standalone)
set(objcopy ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy)

# These leave only glibc, libgcc_s and zlib to the system. DT_RPATH, unlike DT_RUNPATH, wins over
# an installed libTile.so on LD_LIBRARY_PATH.
set(TILE_STANDALONE_LINK_OPTIONS -static-libstdc++
    -Wl,--version-script=${CMAKE_CURRENT_LIST_DIR}/Standalone.map
    -Wl,--as-needed,--gc-sections,--strip-all,--build-id,--disable-new-dtags)

function(tile_add_standalone_library name file)
  add_library(${name} SHARED EXCLUDE_FROM_ALL cmake/StandaloneGlibc.c ${ARGN})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${file} LIBRARY_OUTPUT_DIRECTORY ${root}/lib
                        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE ${TILE_STANDALONE_LINK_OPTIONS} -Wl,--no-undefined)
endfunction()

tile_add_standalone_library(TileStandalone Tile)
tile_link_all_libraries(TileStandalone)
tile_add_standalone_library(TileStandaloneRuntime TileRuntime $<TARGET_OBJECTS:TileRuntime>)
target_link_libraries(TileStandaloneRuntime PRIVATE TileLaunchRecord)

add_custom_target(standalone COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/LICENSE ${root})
add_dependencies(standalone TileStandaloneRuntime)
if(NOT Boost_USE_STATIC_LIBS)
  add_custom_command(TARGET TileStandalone POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:Boost::context> ${root}/lib)
endif()

get_property(tools GLOBAL PROPERTY TILE_TOOLS)
foreach(tool ${tools})
  string(MAKE_C_IDENTIFIER ${tool}_main entry)
  set(renamed ${CMAKE_CURRENT_BINARY_DIR}/lib/lib${entry}.a)
  add_custom_command(
    OUTPUT ${renamed}
    COMMAND ${objcopy} --redefine-sym main=${entry} $<TARGET_FILE:${tool}-main> ${renamed}
    DEPENDS ${tool}-main)
  target_sources(TileStandalone PRIVATE ${renamed})
  target_link_options(TileStandalone PRIVATE -Wl,--undefined=${entry})
  get_target_property(libraries ${tool}-main INTERFACE_LINK_LIBRARIES)
  target_link_libraries(TileStandalone PRIVATE ${renamed} ${libraries})

  # The tool's place mirrors the one it has in the ordinary build.
  get_target_property(folder ${tool} RUNTIME_OUTPUT_DIRECTORY)
  file(RELATIVE_PATH libraries ${folder} ${PROJECT_BINARY_DIR}/lib)
  file(RELATIVE_PATH folder ${PROJECT_BINARY_DIR} ${folder})
  add_executable(${tool}-standalone EXCLUDE_FROM_ALL cmake/StandaloneTool.c)
  target_compile_definitions(${tool}-standalone PRIVATE TILE_TOOL_MAIN=${entry})
  target_link_libraries(${tool}-standalone PRIVATE TileStandalone)
  target_link_options(${tool}-standalone PRIVATE -Wl,--strip-all,--as-needed,--disable-new-dtags)
  set_target_properties(${tool}-standalone PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/CMakeFiles
                        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/${libraries})
  # Linked under the tool's own name, it would take over that name as a Ninja target.
  add_custom_command(OUTPUT ${root}/${folder}/${tool} DEPENDS ${tool}-standalone
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${tool}-standalone> ${root}/${folder}/${tool})
  target_sources(standalone PRIVATE ${root}/${folder}/${tool})
endforeach()

# Debian's CMake targets for these archives pull in libLLVM.so, so they are named as files. lld
# takes what is needed from them in any order.
file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
find_library(TILE_ZSTD NAMES libzstd.a zstd)
target_link_libraries(TileStandalone PRIVATE ${archives} z ${TILE_ZSTD})
