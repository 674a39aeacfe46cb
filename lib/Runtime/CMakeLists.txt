# The compiler writes the launch record with the code that the runtime reads it with.
add_library(TileLaunchRecord STATIC LaunchRecord.cpp)

add_library(TileRuntime SHARED Allocations.cpp Cubin.cpp Device.cpp Driver.cpp Errors.cpp
                               Launch.cpp Memory.cpp Module.cpp Retention.cpp Stream.cpp
                               TensorMaps.cpp Timeline.cpp)
target_link_libraries(TileRuntime PRIVATE TileLaunchRecord ${CMAKE_DL_LIBS})
target_link_options(TileRuntime PRIVATE -Wl,--gc-sections -Wl,--no-undefined)
set_target_properties(TileRuntime TileLaunchRecord PROPERTIES CXX_VISIBILITY_PRESET hidden)
