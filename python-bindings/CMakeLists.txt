# The package `tile_mlir`, in build/python. For another interpreter, set Python_EXECUTABLE;
# nanobind, which is only sources, still comes from .venv unless nanobind_ROOT is set.
set(venv_python ${PROJECT_SOURCE_DIR}/.venv/bin/python)
set(Python_EXECUTABLE ${venv_python} CACHE FILEPATH "The interpreter that tile_mlir is built for")
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT nanobind_ROOT)
  execute_process(COMMAND ${venv_python} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/tile_mlir)
nanobind_add_module(tile-python NOMINSIZE NB_SUPPRESS_WARNINGS
                    Arguments.cpp Arrays.cpp Extension.cpp Launch.cpp Memory.cpp Scalars.cpp)
target_link_libraries(tile-python PRIVATE TileRuntime)
target_link_options(tile-python PRIVATE -Wl,--gc-sections)
set_target_properties(tile-python PROPERTIES OUTPUT_NAME _runtime LIBRARY_OUTPUT_DIRECTORY ${package}
                                             BUILD_RPATH_USE_ORIGIN ON)

foreach(file __init__.py _runtime.pyi py.typed)
  configure_file(tile_mlir/${file} ${package}/${file} COPYONLY)
endforeach()
