tile_add_library(TileNVVMToLLVM PCH NVVM DEPENDS TileNVVMDialect TileSupport)
