// Pointers and views: ops that name memory without touching it.

def Tile_OffsetOp
    : Tile_Op<"offset", [Pure, Elementwise, Tile_ViewLike, AllTypesMatch<["ptr", "result"]>]> {
  let summary = "Advance pointers by a signed number of elements";
  let arguments = (ins Tile_Pointer:$ptr, Tile_Index:$offset);
  let results = (outs Tile_Pointer:$result);
  let assemblyFormat = "$ptr `,` $offset attr-dict `:` type($ptr) `,` type($offset)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_IntToPtrOp : Tile_CastOp<"int_to_ptr", Tile_Address, Tile_Pointer> {
  let summary = "The pointer at an address";
  let hasFolder = 1;
}
def Tile_PtrToIntOp : Tile_CastOp<"ptr_to_int", Tile_Pointer, Tile_Address> {
  let summary = "The address of a pointer";
  let hasFolder = 1;
}
def Tile_PtrToPtrOp
    : Tile_CastOp<"ptr_to_ptr", Tile_Pointer, Tile_Pointer, traits = [Tile_ViewLike]> {
  let summary = "The same address with another pointee type";
  let hasFolder = 1;
}

def Tile_AllocaOp : Tile_Op<"alloca"> {
  let summary = "Uninitialised memory that lives as long as the enclosing block of IR";
  let description = [{ With `global`, other tile blocks may use the address. }];
  let arguments = (ins I64Attr:$count, I64Attr:$alignment, UnitAttr:$global);
  let results = (outs Res<Tile_PointerType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $count `alignment` `=` $alignment (`global` $global^)? attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_MakeTensorViewOp
    : Tile_Op<"make_tensor_view", [Pure, AttrSizedOperandSegments, Tile_ViewLike,
        TypesMatchWith<"base points to the view's element type", "result", "base",
          "PointerType::get(::llvm::cast<TensorViewType>($_self).getElementType())">]> {
  let summary = "Describe an array in global memory";
  let description = [{
    There is one operand, read as unsigned, for each `?` of the result type.
  }];
  let arguments = (ins Tile_PointerType:$base,
                       Variadic<AnySignlessIntegerOrIndex>:$dynamic_shape,
                       Variadic<AnySignlessIntegerOrIndex>:$dynamic_strides);
  let results = (outs Tile_TensorViewType:$result);
  let assemblyFormat = [{
    $base (`shape` `(` $dynamic_shape^ `:` type($dynamic_shape) `)`)?
    (`strides` `(` $dynamic_strides^ `:` type($dynamic_strides) `)`)?
    attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

class Tile_MakeViewOp<string mnemonic, Type view> : Tile_Op<mnemonic, [Pure, Tile_ViewLike,
    TypesMatchWith<"operand is the tensor view of the result type", "result", "tensor_view",
                   "::llvm::cast<TileViewType>($_self).getTensorView()">]> {
  let summary = "Make a " # view.summary;
  let arguments = (ins Tile_TensorViewType:$tensor_view);
  let results = (outs view:$result);
  let assemblyFormat = "$tensor_view attr-dict `:` qualified(type($result))";
}
def Tile_MakePartitionViewOp
    : Tile_MakeViewOp<"make_partition_view", Tile_PartitionViewType>;
def Tile_MakeStridedViewOp
    : Tile_MakeViewOp<"make_strided_view", Tile_StridedViewType>;
def Tile_MakeGatherScatterViewOp
    : Tile_MakeViewOp<"make_gather_scatter_view", Tile_GatherScatterViewType>;

class Tile_ViewShapeOp<string mnemonic, Type viewType>
    : Tile_Op<mnemonic, [Pure, Tile_InfersRanges]> {
  let arguments = (ins viewType:$view);
  let results = (outs Variadic<AnySignlessIntegerOrIndex>:$sizes);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view)) (`->` type($sizes)^)?";
  let hasVerifier = 1;
}
def Tile_GetTensorShapeOp : Tile_ViewShapeOp<"get_tensor_shape", Tile_TensorViewType> {
  let summary = "The size of each axis";
}
def Tile_GetIndexSpaceShapeOp : Tile_ViewShapeOp<"get_index_space_shape", Tile_AnyView> {
  let summary = "The number of tiles along each tile axis, rounded up";
}
