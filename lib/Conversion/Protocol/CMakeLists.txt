tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls,-name=Protocol)
tile_add_library(TileProtocol PCH NVVM DEPENDS TileGPUAnalysis TileNVVMDialect TileTransforms)
