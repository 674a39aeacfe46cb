// Memory accesses and the tokens that order them. An access with no token
// operand follows nothing.

def Tile_MakeTokenOp : Tile_Op<"make_token", [Pure]> {
  let summary = "A token with no history";
  let results = (outs Tile_TokenType:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_JoinTokensOp : Tile_Op<"join_tokens", [Pure]> {
  let summary = "A token that follows all the given ones";
  let arguments = (ins Variadic<Tile_TokenType>:$tokens);
  let results = (outs Tile_TokenType:$result);
  let assemblyFormat = "$tokens attr-dict";
  let hasFolder = 1;
}

// A scope is present exactly when the order is not weak. The hints are
// `latency` (1 to 10) and, on views, `allow_tma`.
class Tile_AccessOp<string mnemonic, dag inputs, string inputFormat, string typeFormat,
                    list<Trait> traits>
    : Tile_Op<mnemonic, [AttrSizedOperandSegments, Tile_AccessOpInterface] # traits> {
  let arguments = !con(inputs, (ins
      Optional<Tile_TokenType>:$token,
      Tile_MemoryOrder:$order,
      OptionalAttr<Tile_MemoryScope>:$scope,
      OptionalAttr<DictionaryAttr>:$optimization_hints));
  let assemblyFormat = "custom<Ordering>($order, $scope) " # inputFormat # [{
    (`token` `=` $token^)? (`optimization_hints` `=` $optimization_hints^)? attr-dict `:`
  }] # typeFormat;
  let hasVerifier = 1;
}

defvar Tile_LoadEffects = DeclareOpInterfaceMethods<MemoryEffectsOpInterface>;
defvar Tile_StoreEffects = MemoryEffects<[MemWrite]>;
defvar Tile_UpdateEffects = MemoryEffects<[MemRead, MemWrite]>;

// `inbounds` promises, for each tile axis, that the tile does not cross the edge.
defvar Tile_ViewAddress = (ins Tile_AnyView:$view, Variadic<Tile_Index>:$indices,
                               OptionalAttr<DenseBoolArrayAttr>:$inbounds);
defvar Tile_ViewFormat = "$view `[` $indices `]` (`inbounds` $inbounds^)?";
defvar Tile_ViewTypes = "qualified(type($view)) (`[` type($indices)^ `]`)?";

def Tile_LoadViewOp : Tile_AccessOp<"load_view_tko", Tile_ViewAddress,
    Tile_ViewFormat, !strconcat(Tile_ViewTypes, " `->` type($result)"),
    [Tile_ViewAccessOpInterface, Tile_LoadEffects, Tile_NamesResults]> {
  let summary = "Load one tile of a view";
  let description = [{
    Indices are unsigned. Elements past the edge touch no memory and give the
    view's padding, or an unspecified value if it has none.
  }];
  let results = (outs Tile_Number:$result, Tile_TokenType:$result_token);
}

def Tile_StoreViewOp : Tile_AccessOp<"store_view_tko",
    !con((ins Tile_Number:$value), Tile_ViewAddress),
    !strconcat("$value `,` ", Tile_ViewFormat), !strconcat("type($value) `,` ", Tile_ViewTypes),
    [Tile_ViewAccessOpInterface, Tile_StoreEffects]> {
  let summary = "Store one tile of a view; elements past the edge are dropped";
  let results = (outs Tile_TokenType:$result_token);
}

def Tile_AtomicRedViewOp : Tile_AccessOp<"atomic_red_view_tko",
    !con((ins Tile_AtomicMode:$mode, Tile_Number:$value), Tile_ViewAddress),
    !strconcat("$mode $value `,` ", Tile_ViewFormat), !strconcat("type($value) `,` ", Tile_ViewTypes),
    [Tile_ViewAccessOpInterface, Tile_UpdateEffects]> {
  let summary = "Update each element of one tile of a view atomically";
  let results = (outs Tile_TokenType:$result_token);
}

// The types of the other operands follow from those of the pointers.
class Tile_TypedByPointer<string name, string function> : OptionalTypesMatchWith<
    "'" # name # "' matches the shape and pointee type of 'ptr'", "ptr", name,
    "::mlir::tile::" # function # "($_self)">;
class Tile_IsPointee<string name> : TypesMatchWith<
    "'" # name # "' has the shape and pointee type of 'ptr'", "ptr", name,
    "::mlir::tile::getPointeeTile($_self)">;
def Tile_HasMask
    : TraitList<[Tile_PointerAccessOpInterface, Tile_TypedByPointer<"mask", "getMaskType">]>;
defvar Tile_MaskFormat = " (`mask` `=` $mask^)?";

def Tile_LoadPtrOp : Tile_AccessOp<"load_ptr_tko",
    (ins Tile_Pointer:$ptr, Optional<Tile_Bool>:$mask, Optional<Tile_Number>:$padding),
    !strconcat("$ptr", Tile_MaskFormat, " (`padding` `=` $padding^)?"), "type($ptr)",
    [Tile_LoadEffects, Tile_NamesResults, Tile_HasMask, Tile_IsPointee<"result">,
     Tile_TypedByPointer<"padding", "getPointeeTile">]> {
  let summary = "Gather through a tile of pointers";
  let description = [{
    Lanes whose mask is false touch no memory and give the padding, or an
    unspecified value if there is none. An i1 is a byte, true if not zero.
  }];
  let results = (outs Tile_Number:$result, Tile_TokenType:$result_token);
}

def Tile_StorePtrOp : Tile_AccessOp<"store_ptr_tko",
    (ins Tile_Pointer:$ptr, Tile_Number:$value, Optional<Tile_Bool>:$mask),
    !strconcat("$ptr `,` $value", Tile_MaskFormat), "type($ptr)",
    [Tile_StoreEffects, Tile_HasMask, Tile_IsPointee<"value">]> {
  let summary = "Scatter through a tile of pointers";
  let results = (outs Tile_TokenType:$result_token);
}

def Tile_AtomicRMWOp : Tile_AccessOp<"atomic_rmw_tko",
    (ins Tile_AtomicMode:$mode, Tile_Pointer:$ptr, Tile_Number:$value,
         Optional<Tile_Bool>:$mask),
    !strconcat("$mode $ptr `,` $value", Tile_MaskFormat), "type($ptr)",
    [Tile_UpdateEffects, Tile_NamesResults, Tile_HasMask, Tile_IsPointee<"value">,
     Tile_IsPointee<"result">]> {
  let summary = "Update each element atomically and give its old value";
  let description = [{
    Masked lanes give an unspecified value. `addf` of f32 flushes subnormal
    operands and sums to zero, in `atomic_red_view_tko` too.
  }];
  let results = (outs Tile_Number:$result, Tile_TokenType:$result_token);
}

def Tile_AtomicCASOp : Tile_AccessOp<"atomic_cas_tko",
    (ins Tile_Pointer:$ptr, Tile_Number:$expected, Tile_Number:$value,
         Optional<Tile_Bool>:$mask),
    !strconcat("$ptr `,` $expected `,` $value", Tile_MaskFormat), "type($ptr)",
    [Tile_UpdateEffects, Tile_NamesResults, Tile_HasMask, Tile_IsPointee<"expected">,
     Tile_IsPointee<"value">, Tile_IsPointee<"result">]> {
  let summary = "Store each value where memory has the expected bits; give the old value";
  let description = [{ Masked lanes give the expected value. }];
  let results = (outs Tile_Number:$result, Tile_TokenType:$result_token);
}

class Tile_SyncOp<string mnemonic, string what>
    : Tile_Op<mnemonic, [Tile_OrderedOpInterface, Tile_UpdateEffects]> {
  let summary = what;
  let arguments = (ins Optional<Tile_TokenType>:$token);
  let results = (outs Tile_TokenType:$result_token);
  let assemblyFormat = "(`token` `=` $token^)? attr-dict";
}
def Tile_AliasFenceOp : Tile_SyncOp<"memory_fence_alias_tko",
    "Order accesses to one location through different virtual addresses">;
def Tile_LaunchDependentsOp : Tile_SyncOp<"gdc_launch_dependents_tko",
    "Let the next kernel of the stream start (PDL)">;
def Tile_WaitForPrerequisitesOp : Tile_SyncOp<"gdc_wait_tko",
    "Wait until the kernels before this one have finished and their writes are visible">;
def Tile_GridBarrierOp : Tile_SyncOp<"grid_barrier_tko",
    "Wait for every tile block of the grid, which must be launched cooperatively">;
