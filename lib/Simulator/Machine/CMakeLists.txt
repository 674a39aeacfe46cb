tile_add_library(TileSimulatorMachine PCH None DEPENDS Boost::context TileSupport)
# Every simulated instruction runs through this library, so it is always optimised.
target_compile_options(TileSimulatorMachine PRIVATE -O2 -ffp-contract=off)
