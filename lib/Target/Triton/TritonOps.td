// As much of Triton's dialect as it takes to parse it. Names, numbers and
// syntax are Triton's; how shapes relate is checked where an op is converted.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Triton_Dialect : Dialect {
  let name = "tt";
  let cppNamespace = "::mlir::tile::tt";
  let extraClassDeclaration = [{
    /// `!tt.ptr` is read as `!tile.ptr`, so no op has to change its types.
    Type parseType(DialectAsmParser &parser) const override;
    void printType(Type type, DialectAsmPrinter &printer) const override;
  }];
}

def DescriptorType : TypeDef<Triton_Dialect, "Descriptor"> {
  let summary = "tensor descriptor";
  let mnemonic = "tensordesc";
  // The integers of the block may be signed or unsigned.
  let parameters = (ins "::mlir::RankedTensorType":$block);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    int64_t getRank() const { return getBlock().getRank(); }
    /// The signless type of the elements.
    Type getElement() const;
  }];
}

class Choice<string name, int first, list<list<string>> cases>
    : I32EnumAttr<name, name, !foreach(i, !range(cases),
                  I32EnumAttrCase<cases[i][0], !add(first, i), cases[i][1]>)> {
  let cppNamespace = "::mlir::tile::tt";
}

def Axis : Choice<"Axis", 0, [["X", "x"], ["Y", "y"], ["Z", "z"]]>;
def Cache : Choice<"Cache", 1, [
  ["None", "none"], ["All", "ca"], ["Global", "cg"], ["WriteBack", "wb"], ["Streaming", "cs"],
  ["WriteThrough", "wt"], ["Volatile", "cv"]]>;
def Eviction : Choice<"Eviction", 1, [
  ["Normal", "evict_normal"], ["First", "evict_first"], ["Last", "evict_last"]]>;
def Fill : Choice<"Fill", 1, [["Zero", "zero"], ["NaN", "nan"]]>;
def Order : Choice<"Order", 1, [
  ["Relaxed", "relaxed"], ["Acquire", "acquire"], ["Release", "release"], ["AcqRel", "acq_rel"]]>;
def Scope : Choice<"Scope", 1, [["Device", "gpu"], ["TileBlock", "cta"], ["System", "sys"]]>;
def Update : Choice<"Update", 1, [
  ["And", "and"], ["Or", "or"], ["Xor", "xor"], ["Add", "add"], ["AddF", "fadd"], ["Max", "max"],
  ["Min", "min"], ["UMax", "umax"], ["UMin", "umin"], ["Exchange", "exch"]]>;
def Reduction : Choice<"Reduction", 1, [
  ["Add", "add"], ["Min", "min"], ["Max", "max"], ["Increment", "inc"], ["Decrement", "dec"],
  ["And", "and"], ["Or", "or"], ["Xor", "xor"]]>;
def Narrowing : Choice<"Narrowing", 0, [["Zero", "rtz"], ["NearestEven", "rtne"]]>;
def Precision : Choice<"Precision", 0, [
  ["TF32", "tf32"], ["TF32x3", "tf32x3"], ["IEEE", "ieee"], ["BF16x3", "bf16x3"],
  ["BF16x6", "bf16x6"]]>;
def Format : Choice<"Format", 0, [
  ["E4M3", "e4m3"], ["E5M2", "e5m2"], ["E2M3", "e2m3"], ["E3M2", "e3m2"], ["E2M1", "e2m1"],
  ["BF16", "bf16"], ["F16", "fp16"]]>;
def NaNs : I32EnumAttr<"NaNs", "NaNs", [
    I32EnumAttrCase<"Ignored", 0, "none">, I32EnumAttrCase<"Propagated", 0xFFFF, "all">]> {
  let cppNamespace = "::mlir::tile::tt";
}

def Pointer : Type<CPred<"::llvm::isa<PointerType>($_self)">, "pointer",
                   "::mlir::tile::PointerType">;
class Like<Type element> : AnyTypeOf<[element, RankedTensorOf<[element]>]>;
defvar Number = AnyTypeOf<[AnySignlessInteger, AnyFloat]>;
defvar Element = AnyTypeOf<[AnySignlessInteger, AnyFloat, Pointer]>;
defvar Tile = RankedTensorOf<[Element]>;
defvar Numbers = RankedTensorOf<[Number]>;

class Triton_Op<string mnemonic, dag inputs, dag outputs, string format, list<Trait> traits = []>
    : Op<Triton_Dialect, mnemonic, traits> {
  let arguments = inputs;
  let results = outputs;
  let assemblyFormat = !if(!empty(format), ?, format);
}

class Unary<string mnemonic, Type from, Type to, dag attributes = (ins), string format = "">
    : Triton_Op<mnemonic, !con((ins from:$src), attributes), (outs to:$result),
                "$src " # format # " attr-dict `:` type($src) `->` type($result)">;

// Functions and regions.

def FuncOp : Triton_Op<"func",
    (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
         OptionalAttr<StrAttr>:$sym_visibility, OptionalAttr<DictArrayAttr>:$arg_attrs,
         OptionalAttr<DictArrayAttr>:$res_attrs),
    (outs), "", [IsolatedFromAbove, HasParent<"ModuleOp">]> {
  let regions = (region MinSizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def CallOp : Triton_Op<"call", (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$args),
    (outs Variadic<AnyType>:$values),
    "$callee `(` $args `)` attr-dict `:` functional-type($args, $values)">;

class Return<string mnemonic, string parent>
    : Triton_Op<mnemonic, (ins Variadic<AnyType>:$values), (outs),
                "attr-dict ($values^ `:` type($values))?",
                [Terminator, ReturnLike, HasParent<parent>]>;
def ReturnOp : Return<"return", "FuncOp">;
def ReduceReturnOp : Return<"reduce.return", "ReduceOp">;
def ScanReturnOp : Return<"scan.return", "ScanOp">;
def MapReturnOp : Return<"map_elementwise.return", "MapOp">;

class WithFunction<string mnemonic, dag attributes>
    : Triton_Op<mnemonic, !con((ins Variadic<Like<Number>>:$srcs), attributes),
                (outs Variadic<Like<Number>>:$values), "", [SameOperandsShape]> {
  let regions = (region MinSizedRegion<1>:$function);
}
def ReduceOp : WithFunction<"reduce", (ins I32Attr:$axis)>;
def ScanOp : WithFunction<"scan", (ins I32Attr:$axis, BoolAttr:$reverse)>;
def MapOp : WithFunction<"map_elementwise", (ins I32Attr:$pack)>;

// The grid, and what a kernel tells the host.

class Grid<string mnemonic> : Triton_Op<mnemonic, (ins Axis:$axis), (outs I32:$result),
                                        "$axis attr-dict `:` type($result)">;
def ProgramIdOp : Grid<"get_program_id">;
def NumProgramsOp : Grid<"get_num_programs">;

def PrintOp : Triton_Op<"print",
    (ins StrAttr:$prefix, BoolAttr:$hex, Variadic<Like<Element>>:$args,
         DenseI32ArrayAttr:$isSigned),
    (outs), "$prefix attr-dict (`:` $args^ `:` type($args))?">;
def AssertOp : Triton_Op<"assert", (ins Like<I1>:$condition, StrAttr:$message), (outs),
    "$condition `,` $message attr-dict `:` type($condition)">;

// Shapes.

def RangeOp : Triton_Op<"make_range", (ins I32Attr:$start, I32Attr:$end),
    (outs 1DTensorOf<[I32]>:$result), "attr-dict `:` type($result)">;
def SplatOp : Unary<"splat", Element, Tile>;
def BroadcastOp : Unary<"broadcast", Tile, Tile>;
def ExpandDimsOp : Unary<"expand_dims", Tile, Tile, (ins I32Attr:$axis)>;
def TransOp : Unary<"trans", Tile, Tile, (ins DenseI32ArrayAttr:$order)>;
def ReshapeOp : Unary<"reshape", Tile, Tile,
    (ins UnitAttr:$allow_reorder, UnitAttr:$efficient_layout),
    "(`allow_reorder` $allow_reorder^)? (`efficient_layout` $efficient_layout^)?">;
def UnsplatOp : Triton_Op<"unsplat", (ins Tile:$src), (outs Element:$result),
    "$src attr-dict `:` type($src)",
    [TypesMatchWith<"the result is an element", "src", "result", "getElementTypeOrSelf($_self)">]>;

class Pairing<string mnemonic>
    : Triton_Op<mnemonic, (ins Like<Element>:$src, Like<Element>:$second), (outs Tile:$result),
                "$src `,` $second attr-dict `:` type($src) `->` type($result)", [AllTypesMatch<["src", "second"]>]>;
def CatOp : Pairing<"cat">;
def JoinOp : Pairing<"join">;
def SplitOp : Triton_Op<"split", (ins Tile:$src), (outs Like<Element>:$even, Like<Element>:$odd),
    "$src attr-dict `:` type($src) `->` type($even)", [AllTypesMatch<["even", "odd"]>]>;

def GatherOp : Triton_Op<"gather",
    (ins Tile:$src, RankedTensorOf<[AnySignlessInteger]>:$indices, I32Attr:$axis,
         UnitAttr:$efficient_layout),
    (outs Tile:$result),
    "$src `[` $indices `]` attr-dict `:` functional-type(operands, results)">;

class MaskedLike<string name>
    : OptionalTypesMatchWith<"the mask has the shape of " # name, name, "mask", "getMaskType($_self)">;

def HistogramOp : Triton_Op<"histogram",
    (ins RankedTensorOf<[AnySignlessInteger]>:$src, Optional<Like<I1>>:$mask),
    (outs 1DTensorOf<[I32]>:$result), "$src (`,` $mask^)? attr-dict `:` type($src) `->` type($result)", [MaskedLike<"src">]>;

// Arithmetic.

def IntToPtrOp : Unary<"int_to_ptr", Like<I64>, Like<Pointer>>;
def PtrToIntOp : Unary<"ptr_to_int", Like<Pointer>, Like<I64>>;
def BitcastOp : Unary<"bitcast", Like<Element>, Like<Element>>;
def FpToFpOp : Triton_Op<"fp_to_fp", (ins Like<AnyFloat>:$src, OptionalAttr<Narrowing>:$rounding),
    (outs Like<AnyFloat>:$result),
    "$src attr-dict (`,` `rounding` `=` $rounding^)? `:` type($src) `->` type($result)">;

class Uniform<string mnemonic, Type element, dag inputs, string format>
    : Triton_Op<mnemonic, !con((ins Like<element>:$x), inputs), (outs Like<element>:$result),
                "$x " # format # " attr-dict `:` type($result)", [SameOperandsAndResultType]>;
def PreciseSqrtOp : Uniform<"precise_sqrt", AnyFloat, (ins), "">;
def PreciseDivOp : Uniform<"precise_divf", AnyFloat, (ins Like<AnyFloat>:$y), "`,` $y">;
def MulHighOp : Uniform<"mulhiui", AnySignlessInteger, (ins Like<AnySignlessInteger>:$y), "`,` $y">;
def ClampOp : Uniform<"clampf", AnyFloat,
    (ins Like<AnyFloat>:$min, Like<AnyFloat>:$max, NaNs:$propagateNan),
    "`,` $min `,` $max `,` `propagateNan` `=` $propagateNan">;

def ExternOp : Triton_Op<"extern_elementwise",
    (ins Variadic<Like<Element>>:$srcs, StrAttr:$libname, StrAttr:$libpath, StrAttr:$symbol,
         BoolAttr:$pure),
    (outs Like<Element>:$result), "$srcs attr-dict `:` functional-type($srcs, $result)">;

def InlineAsmOp : Triton_Op<"elementwise_inline_asm",
    (ins StrAttr:$asm_string, StrAttr:$constraints, BoolAttr:$pure, I32Attr:$packed_element,
         Variadic<Like<Element>>:$args),
    (outs Variadic<Like<Element>>:$values),
    "$asm_string attr-dict ($args^ `:` type($args))? `->` type($values)">;

def DotOp : Triton_Op<"dot",
    (ins Numbers:$a, Numbers:$b, Numbers:$c,
         DefaultValuedAttr<Precision, "Precision::IEEE">:$inputPrecision,
         DefaultValuedAttr<I32Attr, "0">:$maxNumImpreciseAcc),
    (outs Numbers:$result), [{
      $a `,` $b `,` $c (`,` `inputPrecision` `=` $inputPrecision^)? attr-dict
      `:` type($a) `*` type($b) `->` type($result)
    }], [AllTypesMatch<["c", "result"]>]>;

def DotScaledOp : Triton_Op<"dot_scaled",
    (ins Numbers:$a, Numbers:$b, Numbers:$c, Optional<Numbers>:$a_scale, Optional<Numbers>:$b_scale,
         Format:$a_elem_type, Format:$b_elem_type, BoolAttr:$fastMath,
         DefaultValuedAttr<BoolAttr, "true">:$lhs_k_pack,
         DefaultValuedAttr<BoolAttr, "true">:$rhs_k_pack),
    (outs Numbers:$result), [{
      $a (`scale` $a_scale^)? `,` $b (`scale` $b_scale^)? `,` $c
      `lhs` `=` $a_elem_type `rhs` `=` $b_elem_type attr-dict
      `:` type($a) (`,` type($a_scale)^)? `*` type($b) (`,` type($b_scale)^)? `->` type($result)
    }], [AttrSizedOperandSegments, AllTypesMatch<["c", "result"]>]>;

// Pointers.

def AddPtrOp : Triton_Op<"addptr", (ins Like<Pointer>:$ptr, Like<AnySignlessInteger>:$offset),
    (outs Like<Pointer>:$result), "$ptr `,` $offset attr-dict `:` type($result) `,` type($offset)",
    [AllTypesMatch<["ptr", "result"]>]>;

class Pointee<string name>
    : TypesMatchWith<name # " is what ptr points to", "ptr", name, "getPointeeTile($_self)">;
defvar Caching = (ins DefaultValuedAttr<Cache, "Cache::None">:$cache,
                      DefaultValuedAttr<Eviction, "Eviction::Normal">:$evict);
defvar CachingFormat =
    " oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict) attr-dict `:` ";

def LoadOp : Triton_Op<"load",
    !con((ins Like<Pointer>:$ptr, Optional<Like<I1>>:$mask, Optional<Like<Number>>:$other,
              DefaultValuedAttr<BoolAttr, "false">:$isVolatile), Caching),
    (outs Like<Number>:$result),
    !strconcat("$ptr (`,` $mask^)? (`,` $other^)?", CachingFormat, "type($ptr)"),
    [AttrSizedOperandSegments, Pointee<"result">, MaskedLike<"ptr">,
     OptionalTypesMatchWith<"other is what ptr points to", "ptr", "other", "getPointeeTile($_self)">]>;

def StoreOp : Triton_Op<"store",
    !con((ins Like<Pointer>:$ptr, Like<Number>:$value, Optional<Like<I1>>:$mask), Caching), (outs),
    !strconcat("$ptr `,` $value (`,` $mask^)?", CachingFormat, "type($ptr)"),
    [Pointee<"value">, MaskedLike<"ptr">]>;

def AtomicRMWOp : Triton_Op<"atomic_rmw",
    (ins Update:$atomic_rmw_op, Like<Pointer>:$ptr, Like<Number>:$value, Optional<Like<I1>>:$mask,
         Order:$sem, Scope:$scope),
    (outs Like<Number>:$result), [{
      $atomic_rmw_op `,` $sem `,` $scope `,` $ptr `,` $value (`,` $mask^)? attr-dict
      `:` functional-type(operands, results)
    }]>;

def AtomicCASOp : Triton_Op<"atomic_cas",
    (ins Like<Pointer>:$ptr, Like<Number>:$expected, Like<Number>:$value, Order:$sem, Scope:$scope),
    (outs Like<Number>:$result),
    "$sem `,` $scope `,` $ptr `,` $expected `,` $value attr-dict `:` functional-type(operands, results)",
    [Pointee<"expected">, Pointee<"value">, Pointee<"result">]>;

// Tensor descriptors.

def MakeDescriptorOp : Triton_Op<"make_tensor_descriptor",
    (ins Pointer:$base, Variadic<I32>:$shape, Variadic<I64>:$strides,
         DefaultValuedAttr<Fill, "Fill::Zero">:$padding),
    (outs DescriptorType:$result),
    "$base `,` `[` $shape `]` `,` `[` $strides `]` attr-dict `:` type($base) `,` type($result)",
    [SameVariadicOperandSize]>;

def DescriptorLoadOp : Triton_Op<"descriptor_load",
    !con((ins DescriptorType:$desc, Variadic<I32>:$indices), Caching), (outs Numbers:$result),
    !strconcat("$desc `[` $indices `]`", CachingFormat, "qualified(type($desc)) `->` type($result)")>;

class DescriptorWrite<string mnemonic, dag attributes, string format>
    : Triton_Op<mnemonic,
                !con(attributes, (ins DescriptorType:$desc, Numbers:$src, Variadic<I32>:$indices)),
                (outs),
                format # "$desc `[` $indices `]` `,` $src attr-dict `:` qualified(type($desc)) `,` type($src)">;
def DescriptorStoreOp : DescriptorWrite<"descriptor_store", (ins), "">;
def DescriptorReduceOp : DescriptorWrite<"descriptor_reduce", (ins Reduction:$kind), "$kind `,` ">;

defvar Rows = (ins DescriptorType:$desc, 1DTensorOf<[AnySignlessInteger]>:$rows, I32:$column);
def DescriptorGatherOp : Triton_Op<"descriptor_gather", Rows, (outs Numbers:$result),
    "$desc `[` $rows `,` $column `]` attr-dict `:` functional-type(operands, results)">;
def DescriptorScatterOp : Triton_Op<"descriptor_scatter", !con(Rows, (ins Numbers:$src)), (outs),
    "$desc `[` $rows `,` $column `]` `,` $src attr-dict `:` type(operands)">;
