tile_add_library(TileCompiler PCH NVVM DEPENDS
  TileDialect
  TileGPUToNVVM
  TileGPUTransforms
  TileIRImport
  TileLinalgToTile
  TileNVVMDialect
  TileNVVMToLLVM
  TileProtocol
  TilePTX
  TileScalarsToLLVM
  TileSchedule
  TileSupport
  TileTargetLaunchRecord
  TileToBinary
  TileToGPU
  TileTransforms
)
