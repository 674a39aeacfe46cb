tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls,-name=TileScalarsToLLVM)
tile_add_library(TileScalarsToLLVM PCH NVVM DEPENDS TileDialect TileNVVMDialect TileSupport)
