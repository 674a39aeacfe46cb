add_executable(compiler-c-user Inputs/CUser.c)
set_target_properties(compiler-c-user PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(compiler-c-user PRIVATE -pedantic-errors)
target_link_libraries(compiler-c-user PRIVATE TileShared)

add_executable(fork-probe Inputs/ForkProbe.c)
set_target_properties(fork-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fork-probe PRIVATE TileShared)
add_executable(dialect-c-user Inputs/DialectUser.c)
set_target_properties(dialect-c-user PROPERTIES LINKER_LANGUAGE CXX
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# As a file: its target would bring a static MLIR along.
target_link_libraries(dialect-c-user PRIVATE $<TARGET_FILE:MLIRCAPIIR> TileShared TileMLIRHeaders)
