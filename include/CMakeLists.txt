tile_add_subdirectories()
