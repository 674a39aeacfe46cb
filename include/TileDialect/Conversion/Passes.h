// The passes that convert from one level to the next.

#ifndef TILEDIALECT_CONVERSION_PASSES_H
#define TILEDIALECT_CONVERSION_PASSES_H

#include "TileDialect/Conversion/LinalgToTile/Passes.h"
#include "TileDialect/Conversion/Protocol/Passes.h"
#include "TileDialect/Conversion/ScalarsToLLVM/Passes.h"
#include "TileDialect/Conversion/TileGPUToNVVM/Passes.h"
#include "TileDialect/Conversion/TileNVVMToLLVM/Passes.h"
#include "TileDialect/Conversion/TileToBinary/Passes.h"
#include "TileDialect/Conversion/TileToGPU/Passes.h"

#endif // TILEDIALECT_CONVERSION_PASSES_H
