tile_add_plugin(CrashPlugin PCH Light)
set_target_properties(CrashPlugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
