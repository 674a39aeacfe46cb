# How Tile's libraries, tools and generated sources are built.

set(TILE_OPTIMIZATION "-O2" CACHE STRING "Optimisation flag for Tile's own code")

# NDEBUG stays undefined, so Tile's own assertions are always on.
add_compile_options(${TILE_OPTIMIZATION} -Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>)
# Caches of cubins are keyed on the build id, which not every compiler asks for by itself.
add_link_options(-fuse-ld=lld -Wl,--build-id)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
# Generated code counts as a system header: its warnings are not ours to fix.
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${PROJECT_BINARY_DIR}/lib)

find_program(TILE_CCACHE ccache)
if(TILE_CCACHE)
  # A precompiled header holds the path of its clone. For objects to hit the cache across clones,
  # ccache must hash the `.sum` file beside it instead, and see no flag with an absolute path.
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_PCH_EXTSUM=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${TILE_CCACHE})
endif()

add_custom_target(tile-generated)

# tile_tablegen(<file.td> <output> <flag>[,<flag>...] [<output> <flags>]...)
function(tile_tablegen source)
  set(outputs)
  while(ARGN)
    list(POP_FRONT ARGN name flags)
    string(REPLACE "," ";" flags ${flags})
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${name})
    add_custom_command(
      OUTPUT ${output}
      COMMAND mlir-tblgen ${flags} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
              -I ${PROJECT_SOURCE_DIR}/include -I ${PROJECT_SOURCE_DIR}/lib
              -I ${LLVM_INCLUDE_DIR} --write-if-changed -o ${output} -d ${output}.d
      DEPENDS ${source}
      DEPFILE ${output}.d)
    list(APPEND outputs ${output})
  endwhile()
  file(RELATIVE_PATH target ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  string(MAKE_C_IDENTIFIER ${target} target)
  add_custom_target(${target} DEPENDS ${outputs})
  add_dependencies(tile-generated ${target})
endfunction()

add_library(TileMLIRHeaders INTERFACE)
target_include_directories(TileMLIRHeaders SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_compile_options(TileMLIRHeaders INTERFACE "SHELL:-Xclang -fno-pch-timestamp")

# Two precompiled headers, which hold no header of ours.
foreach(kind Light NVVM)
  add_library(TilePCH${kind} OBJECT ${PROJECT_SOURCE_DIR}/cmake/Empty.cpp)
  target_link_libraries(TilePCH${kind} PRIVATE TileMLIRHeaders)
  file(STRINGS ${PROJECT_SOURCE_DIR}/cmake/PCH${kind}.txt headers)
  list(APPEND TILE_PCH_HEADERS ${headers})
  target_precompile_headers(TilePCH${kind} PRIVATE ${TILE_PCH_HEADERS})
  file(GENERATE OUTPUT CMakeFiles/TilePCH${kind}.dir/cmake_pch.hxx.pch.sum
       CONTENT "${LLVM_PACKAGE_VERSION} ${TILE_PCH_HEADERS}")
endforeach()

# tile_add_library(<name> PCH <Light|NVVM|None> [DEPENDS <library>...])
# A static library of every source file in the calling folder. Those under lib/ make up libTile.so.
function(tile_add_library name)
  cmake_parse_arguments(ARG "" "PCH" "DEPENDS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC TileMLIRHeaders ${ARG_DEPENDS})
  add_dependencies(${name} tile-generated)
  if(NOT ARG_PCH STREQUAL "None")
    target_precompile_headers(${name} REUSE_FROM TilePCH${ARG_PCH})
  endif()
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  if(folder MATCHES "^lib/")
    set_property(GLOBAL APPEND PROPERTY TILE_LIBRARIES ${name})
  endif()
endfunction()

# tile_add_tool(<name> PCH <Light|NVVM|None> [DEPENDS <library>...])
# The sources of the calling folder, `main` included, as a program on the shared MLIR and LLVM,
# and as one of the self-contained tools of Standalone.cmake.
function(tile_add_tool name)
  tile_add_library(${name}-main ${ARGN})
  add_executable(${name} ${PROJECT_SOURCE_DIR}/cmake/Empty.cpp)
  target_link_libraries(${name} PRIVATE ${name}-main MLIR LLVM)
  set_property(GLOBAL APPEND PROPERTY TILE_TOOLS ${name})
endfunction()

# tile_add_plugin(<name> PCH <Light|NVVM>)
# The sources of the calling folder as <name>.so, for --load-pass-plugin and --load-dialect-plugin.
function(tile_add_plugin name)
  tile_add_library(${name}-entry ${ARGN})
  add_library(${name} MODULE $<TARGET_OBJECTS:${name}-entry>)
  target_link_libraries(${name} PRIVATE TileShared)
  target_link_options(${name} PRIVATE -Wl,--no-undefined)
  set_target_properties(${name} PROPERTIES PREFIX "" LINKER_LANGUAGE CXX)
endfunction()

# tile_link_all_libraries(<target>)
# Puts every object file of the libraries under lib/ into <target>.
function(tile_link_all_libraries target)
  get_property(libraries GLOBAL PROPERTY TILE_LIBRARIES)
  foreach(library ${libraries})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${library}>)
  endforeach()
  target_link_libraries(${target} PRIVATE ${libraries})
endfunction()

# tile_add_unittest(<name> PCH <Light|NVVM|None> [DEPENDS <library>...])
# The sources of the calling folder as a GoogleTest program, whose cases CTest runs.
function(tile_add_unittest name)
  find_package(GTest REQUIRED CONFIG)
  include(GoogleTest)
  tile_add_library(${name}-cases ${ARGN})
  target_link_libraries(${name}-cases PUBLIC GTest::gtest)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/cmake/Empty.cpp)
  target_link_libraries(${name} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${name}-cases>
                                        GTest::gtest_main MLIR LLVM)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endfunction()

# Adds every folder below the calling one that has a CMakeLists.txt.
function(tile_add_subdirectories)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  list(REMOVE_ITEM lists CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
