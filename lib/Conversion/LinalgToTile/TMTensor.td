// The ops that torch-mlir leaves beside linalg's, so that its text can be read.

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TMTensor_Dialect : Dialect {
  let name = "tm_tensor";
  let cppNamespace = "::mlir::tile::tm_tensor";
}

defvar TMTensor_Operands = [{
  (`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $outputs `:` type($outputs) `)`
}];

class TMTensor_Op<string mnemonic, dag modifiers>
    : Op<TMTensor_Dialect, mnemonic, [Pure, AttrSizedOperandSegments, DestinationStyleOpInterface]> {
  let arguments = !con((ins Variadic<AnyRankedTensor>:$inputs,
                            Variadic<AnyRankedTensor>:$outputs), modifiers);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }
  }];
  let hasVerifier = 1;
}

class TMTensor_OpWithBody<string mnemonic, dag modifiers, string format>
    : TMTensor_Op<mnemonic, modifiers> {
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = !strconcat(format, TMTensor_Operands, "$body `->` type($results)");
}

def TMTensor_AttentionOp : TMTensor_Op<"attention", (ins OptionalAttr<F64Attr>:$scale)> {
  let summary = "softmax(query * key^T * scale + mask) * value; the scale is 1 / sqrt(depth) unless given";
  let assemblyFormat = !strconcat("attr-dict", TMTensor_Operands, "`->` type($results)");
}

def TMTensor_ScanOp : TMTensor_OpWithBody<"scan", (ins I64Attr:$dimension, BoolAttr:$inclusive),
    "`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict"> {
  let summary = "The running results along an axis, and the last of them";
}

def TMTensor_ScatterOp : TMTensor_OpWithBody<"scatter",
    (ins DenseI64ArrayAttr:$dimension_map, BoolAttr:$unique_indices),
    "attr-dict `unique_indices` `(` $unique_indices `)`"> {
  let summary = "Combine slices of updates with the output, where the rows of indices say";
}

def TMTensor_SortOp : TMTensor_OpWithBody<"sort", (ins I64Attr:$dimension),
    "attr-dict `dimension` `(` $dimension `)`"> {
  let summary = "Sort the outputs together; the body says whether two places are in order";
}

def TMTensor_YieldOp : Op<TMTensor_Dialect, "yield", [Pure, Terminator]> {
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "attr-dict $value `:` type($value)";
}
