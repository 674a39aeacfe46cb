set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report.css report.js)
file(READ report.css style)
file(READ report.js script)
file(CONFIGURE OUTPUT Assets.inc @ONLY CONTENT [[
constexpr llvm::StringLiteral kStyle = R"asset(@style@)asset";
constexpr llvm::StringLiteral kScript = R"asset(@script@)asset";
]])
tile_add_library(TileReport PCH Light DEPENDS TileCompiler)
