#ifndef TILE_NVVM_TD
#define TILE_NVVM_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def TileNVVM_Dialect : Dialect {
  let name = "tile_nvvm";
  let cppNamespace = "::mlir::tile_nvvm";
  let summary = "PTX instructions that NVVM lacks (internal: may change in any release)";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

// No op declares its effects, so every pass leaves them where they are.
class TileNVVM_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileNVVM_Dialect, mnemonic, traits>;

class TileNVVM_Pointer<int space, string name> : Type<
    CPred<"::llvm::isa<::mlir::LLVM::LLVMPointerType>($_self) && "
          "::llvm::cast<::mlir::LLVM::LLVMPointerType>($_self).getAddressSpace() == " # space>,
    "pointer to " # name # " memory">,
  BuildableType<"::mlir::LLVM::LLVMPointerType::get($_builder.getContext(), " # space # ")">;
def TileNVVM_GlobalPointer : TileNVVM_Pointer<1, "global">;
def TileNVVM_SharedPointer : TileNVVM_Pointer<3, "shared">;

def TileNVVM_MmaType : I32EnumAttr<"MmaType", "PTX type of a matrix element", [
  I32EnumAttrCase<"F16", 0, "f16">, I32EnumAttrCase<"BF16", 1, "bf16">,
  I32EnumAttrCase<"TF32", 2, "tf32">, I32EnumAttrCase<"E4M3", 3, "e4m3">,
  I32EnumAttrCase<"E5M2", 4, "e5m2">, I32EnumAttrCase<"S8", 5, "s8">,
  I32EnumAttrCase<"U8", 6, "u8">, I32EnumAttrCase<"F32", 7, "f32">,
  I32EnumAttrCase<"S32", 8, "s32">]> {
  let cppNamespace = "::mlir::tile_nvvm";
}

def TileNVVM_WgmmaOp : TileNVVM_Op<"wgmma",
    [AttrSizedOperandSegments, RangedTypesMatchWith<"results have the accumulator's types",
       "acc", "results", "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "wgmma.mma_async of shape 64 x n x (32 bytes)";
  let description = [{
    `a` is one i64 matrix descriptor, or four i32 registers. `acc` is n/2 f32
    or i32 registers, or n/4 i32 registers that each hold two f16. Where
    `use_acc` is false the product replaces the accumulator.

    The results name the same registers as `acc`. They are in flight until
    they have passed through a `wgmma_wait` that covers this op's group, and
    until then only a later `wgmma` may take them, as its accumulator.

    NVVM's own op has no form with A in registers and no memory clobber.
  }];
  let arguments = (ins Variadic<AnyTypeOf<[I32, I64]>>:$a, I64:$b,
                       Variadic<AnyTypeOf<[I32, F32]>>:$acc, I1:$use_acc, I32Attr:$n,
                       TileNVVM_MmaType:$a_type, TileNVVM_MmaType:$b_type,
                       TileNVVM_MmaType:$acc_type,
                       UnitAttr:$a_mn_major, UnitAttr:$b_mn_major, UnitAttr:$saturating);
  let results = (outs Variadic<AnyTypeOf<[I32, F32]>>:$results);
  let assemblyFormat = [{
    $n $a_type $b_type $acc_type `(` $a `:` type($a) `)` `,` $b `,` $use_acc `,`
    `(` $acc `)` attr-dict `:` type($acc)
  }];
  let hasVerifier = 1;
}

class TileNVVM_TiedOp<string mnemonic, dag modifiers, string format>
    : TileNVVM_Op<mnemonic, [RangedTypesMatchWith<"results have the operands' types",
        "registers", "results", "llvm::make_range($_self.begin(), $_self.end())">]> {
  let description = [{
    The registers pass through unchanged. The data dependence keeps LLVM from
    moving their reads and writes across the instruction.
  }];
  let arguments = !con(modifiers, (ins Variadic<AnyTypeOf<[I32, F32]>>:$registers));
  let results = (outs Variadic<AnyTypeOf<[I32, F32]>>:$results);
  let assemblyFormat = format # " attr-dict (`(` $registers^ `:` type($registers) `)`)?";
}

def TileNVVM_WgmmaFenceOp : TileNVVM_TiedOp<"wgmma_fence", (ins), ""> {
  let summary = "wgmma.fence, tied to the registers that the next wgmma ops use";
}

def TileNVVM_WgmmaWaitOp
    : TileNVVM_TiedOp<"wgmma_wait", (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending),
                      "$pending"> {
  let summary = "wgmma.wait_group, tied to the registers that it makes usable";
}

def TileNVVM_MbarrierWaitOp : TileNVVM_Op<"mbarrier_wait"> {
  let summary = "Block until the phase with this parity has completed";
  let description = [{
    A loop around `mbarrier.try_wait.parity`, or `test_wait.parity` before
    sm_90. NVVM's own op has no memory clobber and no form for sm_8x.
  }];
  let arguments = (ins TileNVVM_SharedPointer:$barrier, I32:$parity);
  let assemblyFormat = "$barrier `,` $parity attr-dict";
}

def TileNVVM_StoreAsyncOp : TileNVVM_Op<"store_async"> {
  let summary = "st.async to block `rank` of the cluster";
  let description = [{
    The value and the count of its bytes go to the places that `address` and
    `barrier` name in that block.
  }];
  let arguments = (ins TileNVVM_SharedPointer:$address, AnyTypeOf<[I32, I64]>:$value,
                       TileNVVM_SharedPointer:$barrier, I32:$rank);
  let assemblyFormat = "operands attr-dict `:` type($value)";
}

def TileNVVM_AndXorOp : TileNVVM_Op<"and_xor"> {
  let summary = "`(value & mask) ^ flip` in one instruction";
  let description = [{
    A `lop3`. Given an `and` and a `xor` with a constant each, ptxas keeps both.
  }];
  let arguments = (ins I32:$value, I32:$mask, I32:$flip);
  let results = (outs I32:$result);
  let assemblyFormat = "$value `,` $mask `,` $flip attr-dict";
}

def TileNVVM_TensorMapField : I32EnumAttr<"TensorMapField", "field of a tensor map", [
  I32EnumAttrCase<"GlobalAddress", 0, "global_address">,
  I32EnumAttrCase<"Rank", 1, "rank">,
  I32EnumAttrCase<"BoxDim", 2, "box_dim">,
  I32EnumAttrCase<"GlobalDim", 3, "global_dim">,
  I32EnumAttrCase<"GlobalStride", 4, "global_stride">,
  I32EnumAttrCase<"ElementStride", 5, "element_stride">,
  I32EnumAttrCase<"ElementType", 6, "elemtype">,
  I32EnumAttrCase<"InterleaveLayout", 7, "interleave_layout">,
  I32EnumAttrCase<"SwizzleMode", 8, "swizzle_mode">,
  I32EnumAttrCase<"FillMode", 9, "fill_mode">]> {
  let cppNamespace = "::mlir::tile_nvvm";
}

def TileNVVM_TensorMapReplaceOp : TileNVVM_Op<"tensormap_replace"> {
  let summary = "tensormap.replace.tile on a 128-byte map in shared memory";
  let description = [{
    `value` is encoded as PTX wants it: an i64 for the address and for strides
    (bytes), otherwise an i32; the rank less one; a constant for the last four
    fields. `ordinal` picks the axis for the fields that have one.
  }];
  let arguments = (ins TileNVVM_SharedPointer:$map, TileNVVM_TensorMapField:$field,
                       OptionalAttr<I32Attr>:$ordinal, AnyTypeOf<[I32, I64]>:$value);
  let assemblyFormat = "$map `,` $field (`[` $ordinal^ `]`)? `,` $value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def TileNVVM_TensorMapPublishOp : TileNVVM_Op<"tensormap_publish"> {
  let summary = "tensormap.cp_fenceproxy with release at gpu scope, run by a whole warp";
  let arguments = (ins TileNVVM_GlobalPointer:$destination, TileNVVM_SharedPointer:$source);
  let assemblyFormat = "$destination `,` $source attr-dict";
}

def TileNVVM_TileBlockOp : TileNVVM_Op<"tile_block"> {
  let summary = "Tells the simulator which tile block this thread runs from here on";
  let description = [{
    Without it, that is the block's own place in the grid. Neither the op nor
    what computes its operands reaches the PTX.
  }];
  let arguments = (ins I32:$x, I32:$y, I32:$z);
  let assemblyFormat = "$x `,` $y `,` $z attr-dict";
}

#endif // TILE_NVVM_TD
