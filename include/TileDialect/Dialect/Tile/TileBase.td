#ifndef TILE_BASE_TD
#define TILE_BASE_TD

include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::tile";
  let summary = "What a kernel does to whole tiles";
  let description = [{
    A tile is a statically shaped `tensor` whose sides are powers of two. A
    scalar is a plain number or `!tile.ptr`, and counts as a tile of rank 0.
    Arithmetic is `arith` and `math`, and control flow is `scf`; this dialect
    adds what those lack. Only tokens order memory accesses.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasCanonicalizer = 1;
  let extraClassDeclaration = [{
  private:
    void registerAttributes();
    void registerTypes();
    void registerOps();
    void attachValueBounds();
  public:
  }];
}

// Operands and results have known element types and at most 2^24 elements.
def Tile_SupportedTypes : NativeOpTrait<"SupportedTypes"> {
  let cppNamespace = "::mlir::tile";
}

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, !listconcat(traits, [Tile_SupportedTypes])>;

#endif // TILE_BASE_TD
