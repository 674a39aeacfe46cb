cmake_minimum_required(VERSION 3.25)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(Tile VERSION ${version} LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Before glibc 2.34, threads and dlopen are libraries. GoogleTest would then compile with -pthread,
# which glibc does not need and the precompiled headers lack.
find_package(Threads REQUIRED)
set_target_properties(Threads::Threads PROPERTIES INTERFACE_COMPILE_OPTIONS "")
add_link_options(${CMAKE_THREAD_LIBS_INIT} -l${CMAKE_DL_LIBS})

find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Tile needs MLIR 22, but ${MLIR_DIR} holds ${LLVM_PACKAGE_VERSION}")
endif()

# The simulator's threads. The archive is preferred, but some distributions have only the shared library.
find_library(TILE_BOOST_CONTEXT NAMES libboost_context.a boost_context NAMES_PER_DIR)
if(TILE_BOOST_CONTEXT MATCHES "\\.a$")
  set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost REQUIRED CONFIG COMPONENTS context)

include(cmake/TileBuild.cmake)
enable_testing()

add_subdirectory(include)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(python-bindings)
add_subdirectory(bench)
add_subdirectory(test)

include(cmake/Package.cmake)
include(cmake/Standalone.cmake)
include(cmake/Wheel.cmake)
