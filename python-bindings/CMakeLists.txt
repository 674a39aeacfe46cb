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
add_custom_target(tile-python ALL)
# All of it but the extensions.
add_custom_target(tile-python-files)
add_dependencies(tile-python tile-python-files)

# The extension `_<name>`, of the sources in the folder <name>.
function(tile_add_extension name library)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  nanobind_add_module(tile-python-${name} NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
  target_link_libraries(tile-python-${name} PRIVATE ${library})
  target_link_options(tile-python-${name} PRIVATE -Wl,--gc-sections)
  set_target_properties(tile-python-${name} PROPERTIES
                        OUTPUT_NAME _${name} LIBRARY_OUTPUT_DIRECTORY ${package} BUILD_RPATH_USE_ORIGIN ON)
  add_dependencies(tile-python tile-python-${name})
endfunction()

# Apart, so that a program that only launches never loads LLVM.
tile_add_extension(runtime TileRuntime)
tile_add_extension(compiler TileShared)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tile_mlir
     tile_mlir/*.py tile_mlir/*.pyi tile_mlir/py.typed)
foreach(file ${files})
  add_custom_command(
    OUTPUT ${package}/${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/tile_mlir/${file} ${package}/${file}
    DEPENDS tile_mlir/${file})
  target_sources(tile-python-files PRIVATE ${package}/${file})
endforeach()

# tile_mlir/dialects/<dialect>.py, from the ODS file <source>.
function(tile_add_builders dialect source)
  set(records ${CMAKE_CURRENT_BINARY_DIR}/${dialect}.json)
  set(output ${package}/dialects/${dialect}.py)
  add_custom_command(
    OUTPUT ${records}
    COMMAND llvm-tblgen --dump-json ${source} -I ${PROJECT_SOURCE_DIR}/include -I ${LLVM_INCLUDE_DIR}
            -o ${records} -d ${records}.d
    DEPENDS ${source}
    DEPFILE ${records}.d)
  add_custom_command(
    OUTPUT ${output}
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_builders.py ${dialect} ${records} ${output}
    DEPENDS generate_builders.py ${records})
  target_sources(tile-python-files PRIVATE ${output})
endfunction()

tile_add_builders(tile ${PROJECT_SOURCE_DIR}/include/TileDialect/Dialect/Tile/TileOps.td)
tile_add_builders(arith ${LLVM_INCLUDE_DIR}/mlir/Dialect/Arith/IR/ArithOps.td)
tile_add_builders(func ${LLVM_INCLUDE_DIR}/mlir/Dialect/Func/IR/FuncOps.td)
tile_add_builders(math ${LLVM_INCLUDE_DIR}/mlir/Dialect/Math/IR/MathOps.td)
tile_add_builders(scf ${LLVM_INCLUDE_DIR}/mlir/Dialect/SCF/IR/SCFOps.td)

add_subdirectory(mlir)
