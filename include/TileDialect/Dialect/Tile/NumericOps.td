// MMAs, and the float ops and casts that arith and math cannot state.
// Where those can, use them: `arith.addf` is `tile.addf` with defaults.

class Tile_FloatOp<string mnemonic, string what, dag inputs, string defaultRounding = "NearestEven">
    : Tile_Op<mnemonic, [Pure, Elementwise, SameOperandsAndResultType]> {
  let summary = what # ", with a rounding mode and flush to zero";
  let arguments = !con(inputs, (ins
      DefaultValuedAttr<Tile_Rounding, "::mlir::tile::Rounding::" # defaultRounding>:$rounding,
      UnitAttr:$flush_to_zero));
  let results = (outs Tile_Float:$result);
  let assemblyFormat = [{
    operands (`rounding` `<` $rounding^ `>`)? (`flush_to_zero` $flush_to_zero^)?
    attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

defvar Tile_OneFloat = (ins Tile_Float:$source);
defvar Tile_TwoFloats = (ins Tile_Float:$lhs, Tile_Float:$rhs);

def Tile_AddFOp : Tile_FloatOp<"addf", "Sum", Tile_TwoFloats>;
def Tile_SubFOp : Tile_FloatOp<"subf", "Difference", Tile_TwoFloats>;
def Tile_MulFOp : Tile_FloatOp<"mulf", "Product", Tile_TwoFloats>;
def Tile_DivFOp : Tile_FloatOp<"divf", "Quotient", Tile_TwoFloats>;
def Tile_FmaOp : Tile_FloatOp<"fma", "Multiply and add, rounded once",
                              !con(Tile_TwoFloats, (ins Tile_Float:$addend))>;
def Tile_SqrtOp : Tile_FloatOp<"sqrt", "Square root", Tile_OneFloat>;
def Tile_RsqrtOp : Tile_FloatOp<"rsqrt", "Reciprocal square root", Tile_OneFloat, "Full">;
def Tile_ExpOp : Tile_FloatOp<"exp", "Power of e", Tile_OneFloat, "Full">;
def Tile_Exp2Op : Tile_FloatOp<"exp2", "Power of two", Tile_OneFloat, "Full">;
def Tile_TanhOp : Tile_FloatOp<"tanh", "Hyperbolic tangent", Tile_OneFloat, "Full">;

class Tile_ExtremumOp<string mnemonic, string what>
    : Tile_Op<mnemonic, [Pure, Commutative, Elementwise, SameOperandsAndResultType]> {
  let summary = what # " of two floats, where -0 is below +0";
  let description = [{ Without `propagate_nan`, a number wins over a NaN. }];
  let arguments = !con(Tile_TwoFloats,
                       (ins UnitAttr:$propagate_nan, UnitAttr:$flush_to_zero));
  let results = (outs Tile_Float:$result);
  let assemblyFormat = [{
    operands (`propagate_nan` $propagate_nan^)? (`flush_to_zero` $flush_to_zero^)?
    attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}
def Tile_MaxFOp : Tile_ExtremumOp<"maxf", "The greater">;
def Tile_MinFOp : Tile_ExtremumOp<"minf", "The lesser">;

class Tile_CastOp<string mnemonic, Type from, Type to, dag modifiers = (ins), string format = "",
                  list<Trait> traits = []>
    : Tile_Op<mnemonic,
              [Pure, Elementwise] # traits # [DeclareOpInterfaceMethods<CastOpInterface>]> {
  let arguments = !con((ins from:$source), modifiers);
  let results = (outs to:$result);
  let assemblyFormat =
      "$source " # format # " attr-dict `:` type($source) `->` type($result)";
}

def Tile_FToFOp : Tile_CastOp<"ftof", Tile_Float, Tile_Float,
    (ins DefaultValuedAttr<Tile_Rounding, "::mlir::tile::Rounding::NearestEven">:$rounding),
    "(`rounding` `<` $rounding^ `>`)?"> {
  let summary = "Convert between any two float types, rounding once";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_FToIOp : Tile_CastOp<"ftoi", Tile_Float, Tile_Int,
    (ins Tile_Signedness:$signedness, UnitAttr:$saturating),
    "$signedness (`saturating` $saturating^)?"> {
  let summary = "Truncate a float to an integer";
  let description = [{
    A value out of range gives the nearest limit, and NaN gives 0. Without
    `saturating`, a result of under 32 bits is the low bits of the i32 result.
    `arith.fptosi` and `arith.fptoui` do the same.
  }];
}

def Tile_IToFOp : Tile_CastOp<"itof", Tile_Int, Tile_Float,
    (ins Tile_Signedness:$signedness), "$signedness"> {
  let summary = "Convert an integer to the nearest float, ties to even";
}

// As a trait, it speaks before CastOpInterface, which gives no reason.
def Tile_SameValueBits : NativeOpTrait<"SameValueBits"> {
  let cppNamespace = "::mlir::tile";
}

def Tile_BitcastOp
    : Tile_CastOp<"bitcast", Tile_Number, Tile_Number, traits = [Tile_SameValueBits]> {
  let summary = "Reinterpret bits; tf32 is 32 bits wide, laid out as f32";
  let hasFolder = 1;
}

class Tile_MmaOp<string mnemonic, Type element, dag modifiers, string format>
    : Tile_Op<mnemonic, [Pure, Tile_MmaOpInterface, AllTypesMatch<["acc", "result"]>]> {
  let arguments = !con((ins element:$lhs, element:$rhs, element:$acc), modifiers);
  let results = (outs element:$result);
  let assemblyFormat = "$lhs `,` $rhs `,` $acc " # format #
      " attr-dict `:` type($lhs) `,` type($rhs) `,` type($acc)";
  let hasVerifier = 1;
}

def Tile_MmaFOp : Tile_MmaOp<"mmaf", Tile_Float, (ins UnitAttr:$fast_acc),
                             "(`fast_acc` $fast_acc^)?"> {
  let summary = "lhs * rhs + acc, on float matrices or batches of them";
  let description = [{
    f32 operands keep their precision. `fast_acc` lets sums of fp8 products
    stay in the tensor cores' reduced precision throughout.
  }];
}

def Tile_MmaIOp : Tile_MmaOp<"mmai", Tile_Int,
    (ins Tile_Signedness:$lhs_signedness, Tile_Signedness:$rhs_signedness,
         UnitAttr:$saturating),
    "$lhs_signedness $rhs_signedness (`saturating` $saturating^)?"> {
  let summary = "lhs * rhs + acc, on i8 matrices with a signed i32 accumulator";
  let description = [{
    A sum out of range wraps, or with `saturating` gives the nearest limit.
    Partial sums may saturate too, in any order, so the result is unspecified if
    one can pass a limit and later terms lead back.
  }];
}

def Tile_MmaFScaledOp : Tile_MmaOp<"mmaf_scaled", Tile_Float,
    (ins Tile_Float:$lhs_scale, Tile_Float:$rhs_scale),
    "`scales` `(` $lhs_scale `,` $rhs_scale `:` type($lhs_scale) `,` type($rhs_scale) `)`"> {
  let summary = "mmaf with one scale for each run of elements along K";
}

def Tile_InlinePtxOp : Tile_Op<"inline_ptx",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Run PTX once for each element";
  let description = [{
    `$0`, `$1`, ... name the results and then the operands, which all have one
    shape. Unless it is `pure`, the op counts as reading and writing memory.
  }];
  let arguments = (ins StrAttr:$ptx, Variadic<Tile_Any>:$args, UnitAttr:$pure);
  let results = (outs Variadic<Tile_Number>:$results);
  let assemblyFormat = [{
    (`pure` $pure^)? $ptx `(` $args `)` attr-dict `:` functional-type($args, $results)
  }];
  let hasVerifier = 1;
}
