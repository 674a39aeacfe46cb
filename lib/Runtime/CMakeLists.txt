# The compiler writes records, and runs sequences on the CPU, with the runtime's own code.
add_library(TileLaunchRecord STATIC Cubin.cpp Executor.cpp LaunchRecord.cpp Queue.cpp Sequence.cpp
                                    Signature.cpp)

add_library(TileRuntime SHARED Allocations.cpp Device.cpp Driver.cpp Errors.cpp Function.cpp
                               Launch.cpp Memory.cpp Module.cpp Retention.cpp Stream.cpp
                               TensorMaps.cpp Timeline.cpp)
target_link_libraries(TileRuntime PRIVATE TileLaunchRecord ${CMAKE_DL_LIBS})
target_link_options(TileRuntime PRIVATE -Wl,--gc-sections -Wl,--no-undefined)
set_target_properties(TileRuntime TileLaunchRecord PROPERTIES CXX_VISIBILITY_PRESET hidden)
