# The mock stands in for the driver wherever its folder is on LD_LIBRARY_PATH.
add_library(TileMockDriver SHARED Inputs/MockDriver.cpp)
set_target_properties(TileMockDriver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock-driver)

add_executable(runtime-c-user Inputs/CUser.c)
set_target_properties(runtime-c-user PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(runtime-c-user PRIVATE -pedantic-errors)
add_executable(runtime-cpp-user Inputs/CppUser.cpp)
foreach(user runtime-c-user runtime-cpp-user)
  target_link_libraries(${user} PRIVATE TileRuntime)
  set_target_properties(${user} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
