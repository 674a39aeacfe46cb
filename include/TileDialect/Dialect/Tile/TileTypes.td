#ifndef TILE_TYPES_TD
#define TILE_TYPES_TD

include "TileDialect/Dialect/Tile/TileBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpAsmInterface.td"

class Tile_Type<string name, string keyword, list<Trait> traits = []>
    : TypeDef<Tile_Dialect, name, traits> {
  let mnemonic = keyword;
}

// A type whose values print under the name `valueName`.
class Tile_NamingType<string name, string keyword, string valueName>
    : Tile_Type<name, keyword, [DeclareTypeInterfaceMethods<OpAsmTypeInterface, ["getAsmName"]>]> {
  let extraClassDefinition = [{
    void $cppClass::getAsmName(::mlir::OpAsmSetNameFn setName) const { setName("}] # valueName # [{"); }
  }];
}

def Tile_PointerType : Tile_Type<"Pointer", "ptr"> {
  let summary = "pointer to a number in global memory";
  let parameters = (ins "::mlir::Type":$pointee);
  let builders = [TypeBuilderWithInferredContext<(ins "::mlir::Type":$pointee),
      "return $_get(pointee.getContext(), pointee);">];
  let assemblyFormat = "`<` $pointee `>`";
  let genVerifyDecl = 1;
}

def Tile_TokenType : Tile_NamingType<"Token", "token", "token"> {
  let summary = "token that orders memory accesses";
}

def Tile_TensorViewType : Tile_NamingType<"TensorView", "tensor_view", "array"> {
  let summary = "strided array in global memory";
  let description = [{
    Sizes and strides count elements, and `?` marks one given at run time:
    `!tile.tensor_view<?x?xf32, strides=[?, 1]>`.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        "::mlir::Type":$elementType,
                        ArrayRefParameter<"int64_t">:$strides);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    int64_t getRank() const { return static_cast<int64_t>(getShape().size()); }
  }];
  let genVerifyDecl = 1;
}

defvar Tile_ViewParameters = (ins
  ArrayRefParameter<"int64_t">:$tileShape,
  "TensorViewType":$tensorView,
  OptionalParameter<"std::optional<Padding>">:$padding);

def Tile_PartitionViewType
    : Tile_NamingType<"PartitionView", "partition_view", "view"> {
  let summary = "tensor view cut into a grid of tiles";
  let description = [{
    `!tile.partition_view<64x32, <?x?xf32, strides=[?, 1]>, dim_map=[1, 0], padding=zero>`.
    Without `dim_map`, tile axes are the tensor's.
  }];
  let parameters = !con(Tile_ViewParameters,
                        (ins ArrayRefParameter<"int64_t">:$dimMap));
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Tile_StridedViewType
    : Tile_NamingType<"StridedView", "strided_view", "view"> {
  let summary = "tensor view covered by tiles that may overlap or leave gaps";
  let description = [{
    `!tile.strided_view<64x32, <?x?xf32, strides=[?, 1]>, steps=[16, 32]>`.
  }];
  let parameters = !con(Tile_ViewParameters,
                        (ins ArrayRefParameter<"int64_t">:$dimMap,
                             ArrayRefParameter<"int64_t">:$steps));
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Tile_GatherScatterViewType
    : Tile_NamingType<"GatherScatterView", "gather_scatter_view", "view"> {
  let summary = "tensor view whose slices along one axis are picked one by one";
  let description = [{
    `!tile.gather_scatter_view<64x32, <?x?xf32, strides=[?, 1]>, sparse_dim=0>`.
    Indices count elements on every axis.
  }];
  let parameters = !con(Tile_ViewParameters, (ins "int64_t":$sparseDim));
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

class Tile_ScalarOrTileOf<Type element, string summary> : Type<
  And<[CPred<"::mlir::tile::isScalarOrTile($_self)">,
       SubstLeaves<"$_self", "::mlir::getElementTypeOrSelf($_self)",
                   element.predicate>]>,
  summary # ", or a tile of them with power-of-two sides">;

def Tile_Int : Tile_ScalarOrTileOf<AnySignlessInteger, "integer">;
def Tile_Bool : Tile_ScalarOrTileOf<I1, "i1">;
def Tile_Address : Tile_ScalarOrTileOf<I64, "i64">;
def Tile_Float : Tile_ScalarOrTileOf<AnyFloat, "float">;
def Tile_Number
    : Tile_ScalarOrTileOf<AnyTypeOf<[AnySignlessInteger, AnyFloat]>, "number">;
def Tile_Pointer : Tile_ScalarOrTileOf<Tile_PointerType, "pointer">;
def Tile_Any : Tile_ScalarOrTileOf<AnyType, "number or pointer">;
def Tile_Index : Tile_ScalarOrTileOf<AnySignlessIntegerOrIndex, "integer or index">;
def Tile_AnyView : Type<CPred<"::llvm::isa<::mlir::tile::TileViewType>($_self)">,
  "partition, strided or gather/scatter view", "::mlir::tile::TileViewType">;

#endif // TILE_TYPES_TD
