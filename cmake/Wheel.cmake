# build/wheel/project: the Python extensions as a CMake project of their own, on the self-contained
# libraries. scripts/wheel builds it once for each interpreter, which one build folder cannot do.

set(extensions)
get_directory_property(targets DIRECTORY python-bindings BUILDSYSTEM_TARGETS)
foreach(target ${targets})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "MODULE_LIBRARY")
    get_target_property(name ${target} OUTPUT_NAME)
    get_target_property(sources ${target} SOURCES)
    list(JOIN sources "\" \"" sources)
    string(APPEND extensions "add_extension(${name} \"${sources}\")\n")
  endif()
endforeach()
configure_file(cmake/WheelProject.cmake.in wheel/project/CMakeLists.txt @ONLY)
