set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

tile_add_library(TileSimulatorMachine PCH None DEPENDS Boost::context)
# Every simulated instruction runs through this library, so it is always optimised.
target_compile_options(TileSimulatorMachine PRIVATE -O2 -ffp-contract=off)
