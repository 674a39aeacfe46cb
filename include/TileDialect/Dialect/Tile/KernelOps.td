// The kernel, its place in the grid, and what it tells the host.

def Tile_EntryOp : Tile_Op<"entry",
    [FunctionOpInterface, IsolatedFromAbove, Tile_HintedOpInterface]> {
  let summary = "A kernel, run once for each tile block of the grid";
  let description = [{
    Parameters are scalars and there are no results. `optimization_hints` may
    hold `num_cta_in_cga`, `occupancy` and `num_worker_warps_per_cta`.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs,
                       OptionalAttr<DictionaryAttr>:$optimization_hints);
  let regions = (region SizedRegion<1>:$body);
  let builders = [
    // Creates the body's block, with its arguments and no terminator.
    OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::TypeRange":$parameters)>];
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return getFunctionType().getResults(); }
    ::mlir::Region *getCallableRegion() { return &getBody(); }
  }];
  let hasVerifier = 1;
}

def Tile_ReturnOp
    : Tile_Op<"return", [Pure, Terminator, ReturnLike, HasParent<"EntryOp">]> {
  let summary = "End a kernel";
  let assemblyFormat = "attr-dict";
}

class Tile_GridOp<string mnemonic> : Tile_Op<mnemonic, [Pure, Tile_NamesResults, Tile_InfersRanges]> {
  let results = (outs I32:$x, I32:$y, I32:$z);
  let assemblyFormat = "attr-dict";
}
def Tile_GetTileBlockIdOp : Tile_GridOp<"get_tile_block_id"> {
  let summary = "This tile block's coordinates in the grid";
}
def Tile_GetNumTileBlocksOp : Tile_GridOp<"get_num_tile_blocks"> {
  let summary = "The size of the grid, from 1 to 2^31 - 1 on each axis";
}

def Tile_AssumeOp
    : Tile_Op<"assume", [NoMemoryEffect, AllTypesMatch<["value", "result"]>,
                         Tile_InfersRanges, Tile_ViewLike]> {
  let summary = "State a fact about a value";
  let description = [{
    Gives its operand back, and the predicate holds of the result. A false one
    is undefined, so the op is never run where it would not have been.
  }];
  let arguments = (ins Tile_Predicate:$predicate,
                       AnyTypeOf<[Tile_Any, Tile_TensorViewType]>:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat =
      "custom<Predicate>($predicate) `,` $value attr-dict `:` type($value)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_AssertOp : Tile_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fail the launch, with a message, where an element is false";
  let arguments = (ins Tile_Bool:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
}

def Tile_PrintOp : Tile_Op<"print_tko",
    [AttrSizedOperandSegments, Tile_OrderedOpInterface, MemoryEffects<[MemWrite]>]> {
  let summary = "Print with a printf format";
  let description = [{
    One specifier for each operand, applied to each element. A tile prints as
    `[[0, 1], [2, 3]]`.
  }];
  let arguments = (ins StrAttr:$format, Variadic<Tile_Any>:$args,
                       Optional<Tile_TokenType>:$token);
  let results = (outs Tile_TokenType:$result_token);
  let assemblyFormat = [{
    $format (`(` $args^ `:` type($args) `)`)? (`token` `=` $token^)? attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_GlobalOp : Tile_Op<"global", [Symbol]> {
  let summary = "A rank-1 module variable, set when the module is loaded";
  let arguments = (ins SymbolNameAttr:$sym_name, ElementsAttr:$value,
                       OptionalAttr<I64Attr>:$alignment, UnitAttr:$constant,
                       OptionalAttr<StrAttr>:$sym_visibility);
  let assemblyFormat = [{
    ($sym_visibility^)? (`constant` $constant^)? $sym_name `=` $value attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_GetGlobalOp : Tile_Op<"get_global",
    [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The address of a module variable";
  let arguments = (ins FlatSymbolRefAttr:$name);
  let results = (outs Tile_PointerType:$result);
  let assemblyFormat = "$name attr-dict `:` qualified(type($result))";
}
