# libFuzzer targets. Every build compiles them, so that they are linted and keep up with the code.
# Only the sanitized build, which fuzz_readers.py configures, links them.
option(TILE_LIBFUZZER "Link the libFuzzer targets" OFF)

# tile_add_fuzzer(<reader> <harness> [SOURCES <file>...] [DEPENDS <library>...])
function(tile_add_fuzzer reader harness)
  cmake_parse_arguments(ARG "" "" "SOURCES;DEPENDS" ${ARGN})
  add_library(${reader}-harness OBJECT ${harness})
  target_include_directories(${reader}-harness PRIVATE ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(${reader}-harness PUBLIC ${ARG_DEPENDS})
  if(TILE_LIBFUZZER)
    list(TRANSFORM ARG_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
    add_executable(fuzz-${reader} ${ARG_SOURCES})
    target_link_libraries(fuzz-${reader} PRIVATE ${reader}-harness)
    target_link_options(fuzz-${reader} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

tile_add_fuzzer(tileir FuzzTileIR.cpp DEPENDS TileIRImport MLIR LLVM)
target_precompile_headers(tileir-harness REUSE_FROM TilePCHLight)
if(TILE_LIBFUZZER)
  # Optimising its sanitized code would take as long as all the rest of the build.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/lib/Dialect/Tile/GeneratedOps.cpp
                              TARGET_DIRECTORY TileDialect
                              PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endif()
tile_add_fuzzer(npy FuzzNpy.cpp SOURCES tools/tile-run/Npy.cpp DEPENDS TileMLIRHeaders LLVM)
tile_add_fuzzer(cubin FuzzCubin.cpp DEPENDS TileLaunchRecord)
