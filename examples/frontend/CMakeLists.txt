# A front end of its own, built against an installed Tile; see README.md.
cmake_minimum_required(VERSION 3.25)
project(Formula LANGUAGES CXX)

find_package(Tile 0.1 REQUIRED CONFIG)

add_executable(formulac formulac.cpp MapOverTiles.cpp Parser.cpp WarnNarrowAccesses.cpp)
target_link_libraries(formulac PRIVATE Tile::Compiler)

find_program(LIT NAMES lit llvm-lit lit.py HINTS ${LLVM_TOOLS_BINARY_DIR}/../build/utils/lit)
add_custom_target(check
  COMMAND ${LIT} -sv ${PROJECT_SOURCE_DIR}/test --param output=${PROJECT_BINARY_DIR}/test
          --path $<TARGET_FILE_DIR:formulac> --path $<TARGET_FILE_DIR:Tile::tile-run>
          --path ${LLVM_TOOLS_BINARY_DIR} --path ${LLVM_TOOLS_BINARY_DIR}/../libexec/llvm
  DEPENDS formulac VERBATIM)
