// Ops that make, rearrange and reduce tiles. A scalar counts as rank 0.

class Tile_ReshapingOp<string mnemonic,
                       list<Trait> traits = [SameOperandsAndResultElementType, Tile_InfersRanges]>
    : Tile_Op<mnemonic, !listconcat([Pure], traits)> {
  let arguments = (ins Tile_Any:$source);
  let results = (outs Tile_Any:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_IotaOp : Tile_Op<"iota", [Pure, Tile_InfersRanges]> {
  let summary = "The rank-1 tile 0, 1, 2, ..., wrapped to the element width";
  let results = (outs Tile_Int:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_BroadcastOp : Tile_ReshapingOp<"broadcast"> {
  let summary = "Stretch axes of size 1, or fill a tile with a scalar";
}

def Tile_ReshapeOp : Tile_ReshapingOp<"reshape"> {
  let summary = "Give the same elements, in row-major order, another shape";
}

def Tile_PermuteOp : Tile_ReshapingOp<"permute"> {
  let summary = "Reorder axes: result axis i is source axis permutation[i]";
  let arguments = (ins Tile_Any:$source, DenseI32ArrayAttr:$permutation);
  let assemblyFormat =
      "$source $permutation attr-dict `:` type($source) `->` type($result)";
}

def Tile_PackOp : Tile_ReshapingOp<"pack", []> {
  let summary = "The bytes of a rank-1 tile, little-endian, low nibble first";
}

def Tile_UnpackOp : Tile_ReshapingOp<"unpack", []> {
  let summary = "The rank-1 tile that has these bytes; the inverse of pack";
}

def Tile_CatOp : Tile_Op<"cat", [Pure, SameOperandsAndResultElementType, Tile_InfersRanges]> {
  let summary = "Join two tiles along an axis";
  let arguments = (ins Tile_Any:$lhs, Tile_Any:$rhs, I64Attr:$dim);
  let results = (outs Tile_Any:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `dim` `=` $dim attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
  let hasVerifier = 1;
}

// Speculatable where the indices are constants in range.
defvar Tile_SliceTraits =
    [NoMemoryEffect, Tile_InfersRanges, DeclareOpInterfaceMethods<ConditionallySpeculatable>];

def Tile_ExtractOp : Tile_Op<"extract", Tile_SliceTraits> {
  let summary = "Take one slice of a tile";
  let description = [{
    Indices count slices of the result's shape, not elements. An index out of
    range is undefined.
  }];
  let arguments = (ins Tile_Any:$source, Variadic<I32>:$indices);
  let results = (outs Tile_Any:$result);
  let assemblyFormat =
      "$source `[` $indices `]` attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_InsertOp
    : Tile_Op<"insert", !listconcat(Tile_SliceTraits, [AllTypesMatch<["dest", "result"]>])> {
  let summary = "Replace one slice of a tile; indices are those of extract";
  let arguments = (ins Tile_Any:$source, Tile_Any:$dest, Variadic<I32>:$indices);
  let results = (outs Tile_Any:$result);
  let assemblyFormat = [{
    $source `into` $dest `[` $indices `]` attr-dict `:` type($source) `into` type($dest)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

class Tile_CombiningOp<string mnemonic>
    : Tile_Op<mnemonic, [RecursiveMemoryEffects, RecursivelySpeculatable, SingleBlock]> {
  dag commonArguments =
      (ins Variadic<Tile_Number>:$inputs, I64Attr:$dim, ArrayAttr:$identities);
  let results = (outs Variadic<Tile_Number>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_ReduceOp : Tile_CombiningOp<"reduce"> {
  let summary = "Reduce tiles along an axis, which is dropped";
  let description = [{
    The combiner takes a pair of scalars for each input, (element,
    accumulator), and yields the new accumulators. The accumulator stands for
    the elements that come earlier. The combiner must be associative and may
    use outer values; it need not be commutative.
  }];
  let arguments = commonArguments;
  let assemblyFormat = [{
    $inputs `dim` `=` $dim `identities` `=` $identities attr-dict
    `:` type($inputs) `->` type($results) $combiner
  }];
}

def Tile_ScanOp : Tile_CombiningOp<"scan"> {
  let summary = "Inclusive scan along an axis; the combiner is that of reduce";
  let arguments = !con(commonArguments, (ins UnitAttr:$reverse));
  let assemblyFormat = [{
    $inputs `dim` `=` $dim (`reverse` $reverse^)? `identities` `=` $identities attr-dict
    `:` type($inputs) `->` type($results) $combiner
  }];
}

def Tile_YieldOp : Tile_Op<"yield",
    [Pure, Terminator, ParentOneOf<["ReduceOp", "ScanOp"]>]> {
  let summary = "End a combiner";
  let arguments = (ins Variadic<Tile_Number>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
