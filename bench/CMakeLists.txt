add_executable(launch-bench LaunchBench.cpp)
target_link_libraries(launch-bench PRIVATE TileRuntime ${CMAKE_DL_LIBS})
set_target_properties(launch-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                              BUILD_RPATH_USE_ORIGIN ON)
