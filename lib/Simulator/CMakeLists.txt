tile_add_library(TileSimulator PCH NVVM DEPENDS
  TileNVVMDialect
  TileSimulatorMachine
  TileSupport
)
