tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls,-name=TileNVVMToLLVM)
tile_add_library(TileNVVMToLLVM PCH NVVM DEPENDS TileNVVMDialect TileSupport)
