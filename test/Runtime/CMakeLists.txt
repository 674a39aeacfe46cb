# The mock stands in for the driver wherever its folder is on LD_LIBRARY_PATH.
add_library(TileMockDriver SHARED Inputs/MockDriver.cpp)
set_target_properties(TileMockDriver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock-driver)

add_executable(runtime-c-user Inputs/CUser.c)
add_executable(runtime-c-caller Inputs/CCaller.c)
foreach(user runtime-c-user runtime-c-caller)
  set_target_properties(${user} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_compile_options(${user} PRIVATE -pedantic-errors)
endforeach()
add_executable(runtime-cpp-user Inputs/CppUser.cpp)
add_executable(runtime-cpp-caller Inputs/CppCaller.cpp)
foreach(user runtime-c-user runtime-c-caller runtime-cpp-user runtime-cpp-caller)
  target_link_libraries(${user} PRIVATE TileRuntime)
  set_target_properties(${user} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
