// CMake wants a source file for targets that only link or precompile.
