#ifndef TILE_GPU_BASE_TD
#define TILE_GPU_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def TileGPU_Dialect : Dialect {
  let name = "tile_gpu";
  let cppNamespace = "::mlir::tile_gpu";
  let summary = "Where tiles live and when they move (may change in any release)";
  let dependentDialects = ["::mlir::tile::TileDialect"];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
  private:
    void registerOps();
  public:
  }];
}

class TileGPU_Attr<string name, string keyword> : AttrDef<TileGPU_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
  // The plan is attached to the ops that it is about, under these names.
  let extraClassDeclaration =
      "static constexpr ::llvm::StringLiteral kKey = \"tile_gpu." # keyword # "\";";
}

def TileGPU_Bases : ArrayRefParameter<"uint32_t">;

def TileGPU_LayoutAttr : TileGPU_Attr<"Layout", "layout"> {
  let summary = "The encoding of a tile in registers; see Layout.h";
  let parameters = (ins TileGPU_Bases:$reg, TileGPU_Bases:$lane, TileGPU_Bases:$warp);
  let assemblyFormat = [{
    `<` `reg` custom<Bases>($reg) `,` `lane` custom<Bases>($lane) `,`
    `warp` custom<Bases>($warp) `>`
  }];
  let extraClassDeclaration = "";
}

class TileGPU_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::tile_gpu";
}

// In these three, each case allows all that the one before it does.
def TileGPU_GridMode : TileGPU_Enum<"GridMode", "how blocks may run tile blocks", [
  I32EnumAttrCase<"AsWritten", 0, "as_written">, I32EnumAttrCase<"Bands", 1, "bands">,
  I32EnumAttrCase<"Persistent", 2, "persistent">]>;

def TileGPU_CopyMode : TileGPU_Enum<"CopyMode", "what may copy ahead", [
  I32EnumAttrCase<"None", 0, "none">, I32EnumAttrCase<"Multistage", 1, "multistage">,
  I32EnumAttrCase<"CpAsync", 2, "cp_async">, I32EnumAttrCase<"Tma", 3, "tma">]>;

def TileGPU_PipelineMode : TileGPU_Enum<"PipelineMode", "how far MMAs may move", [
  I32EnumAttrCase<"None", 0, "none">, I32EnumAttrCase<"InOrder", 1, "in_order">,
  I32EnumAttrCase<"Within", 2, "within">, I32EnumAttrCase<"Across", 3, "across">]>;

class TileGPU_Count<string default> : DefaultValuedParameter<"int64_t", default>;
class TileGPU_Switch : DefaultValuedParameter<"bool", "true">;
class TileGPU_Mode<I32EnumAttr mode, string default> : EnumParameter<mode> {
  let defaultValue = "::mlir::tile_gpu::" # mode.className # "::" # default;
}

def TileGPU_ScheduleAttr : TileGPU_Attr<"Schedule", "schedule"> {
  let summary = "What the search chose for a kernel; docs/schedules.md has the fields";
  let parameters = (ins
      "int64_t":$warps, TileGPU_Count<"1">:$blocks, TileGPU_Count<"40">:$copy_registers,
      TileGPU_Count<"1">:$row_pieces, TileGPU_Count<"1">:$column_pieces,
      TileGPU_Count<"0">:$slice_bytes, TileGPU_Count<"0">:$max_elements,
      TileGPU_Count<"1">:$spread,
      OptionalParameter<"::mlir::DenseI64ArrayAttr">:$swapped,
      TileGPU_Mode<TileGPU_GridMode, "Persistent">:$grid, TileGPU_Count<"0">:$cluster,
      TileGPU_Mode<TileGPU_CopyMode, "Tma">:$copies, TileGPU_Count<"0">:$stages,
      TileGPU_Switch<>:$tma_store, TileGPU_Switch<>:$staging_role,
      TileGPU_Switch<>:$prefetch, TileGPU_Switch<>:$wgmma,
      TileGPU_Mode<TileGPU_PipelineMode, "Across">:$pipeline, TileGPU_Switch<>:$ping_pong,
      TileGPU_Switch<>:$pdl, DefaultValuedParameter<"bool", "false">:$tcgen05,
      DefaultValuedParameter<"bool", "false">:$rematerialize);
  let genVerifyDecl = 1;
}

def TileGPU_ResourcesAttr : TileGPU_Attr<"Resources", "resources"> {
  let summary = "A kernel's warps and budgets";
  let description = [{
    `warps` compute, and `copy_warps`, if any, feed the rings. Each thread
    starts with `registers`. Where `copy_registers` is not zero, the copying
    group shrinks to it and the others grow to `compute_registers`.
    The blocks of a `cluster` run neighbouring tile blocks if the kernel is
    persistent, and else one tile block together. A kernel that uses
    `pdl` may start before the kernel ahead of it has ended, and waits for that
    before it touches memory.
  }];
  let parameters = (ins "int64_t":$warps, "int64_t":$copy_warps, "int64_t":$registers,
                        "int64_t":$compute_registers, "int64_t":$copy_registers,
                        "int64_t":$shared_budget,
                        TileGPU_Count<"1">:$cluster,
                        DefaultValuedParameter<"bool", "false">:$pdl);
  let genVerifyDecl = 1;
}

def TileGPU_CopyEngine : TileGPU_Enum<"CopyEngine", "what fills a ring", [
  I32EnumAttrCase<"Tma", 0, "tma">, I32EnumAttrCase<"CpAsync", 1, "cp_async">,
  I32EnumAttrCase<"Threads", 2, "threads">, I32EnumAttrCase<"Mma", 3, "mma">]>;

def TileGPU_StreamAttr : TileGPU_Attr<"Stream", "stream"> {
  let summary = "A load runs ahead, through ring number `ring` of `stages` buffers";
  let description = [{
    With several `parts`, so many loads are concatenated, and fill one buffer.
  }];
  let parameters = (ins EnumParameter<TileGPU_CopyEngine>:$engine, "int64_t":$ring,
                        "int64_t":$stages, "int64_t":$inner_axis,
                        DefaultValuedParameter<"bool", "false">:$rounds_to_tf32,
                        DefaultValuedParameter<"bool", "false">:$multicast,
                        TileGPU_Count<"1">:$parts);
}

def TileGPU_AccessAttr : TileGPU_Attr<"Access", "access"> {
  let summary = "How wide a global access may be";
  let description = [{
    Aligned runs of `width` elements along `axis` are contiguous and aligned in
    memory, and the mask is the same over runs of `mask_run`.
  }];
  let parameters = (ins "int64_t":$axis, "int64_t":$width, "int64_t":$mask_run);
}

def TileGPU_MmaPath : TileGPU_Enum<"MmaPath", "what computes an MMA", [
  I32EnumAttrCase<"Wgmma", 0, "wgmma">, I32EnumAttrCase<"MmaSync", 1, "mma_sync">,
  I32EnumAttrCase<"Fma", 2, "fma">, I32EnumAttrCase<"Tcgen05", 3, "tcgen05">]>;

def TileGPU_MmaAttr : TileGPU_Attr<"Mma", "mma"> {
  let summary = "An MMA's instruction, and how many slices of K are staged in turn";
  let parameters = (ins EnumParameter<TileGPU_MmaPath>:$path, "int64_t":$slices);
}

def TileGPU_BulkStoreAttr : TileGPU_Attr<"BulkStore", "bulk_store"> {
  let summary = "A view store or atomic sum goes by TMA";
  let parameters = (ins "int64_t":$inner_axis, DefaultValuedParameter<"bool", "false">:$follows_ring);
}

def TileGPU_AllocationAttr : TileGPU_Attr<"Allocation", "allocation"> {
  let summary = "The shared memory of an op, or all that of a kernel";
  let parameters = (ins "int64_t":$offset, "int64_t":$bytes);
}

def TileGPU_MemorySpace : TileGPU_Enum<"MemorySpace", "where a buffer lies", [
  I32EnumAttrCase<"Shared", 0, "shared">, I32EnumAttrCase<"Tensor", 1, "tmem">]>;

def TileGPU_BufferType : TypeDef<TileGPU_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "tile in shared or tensor memory";
  let description = [{
    `offsets` are the bases of its layout; see SharedLayout.h and TensorMemory.h.
  }];
  let parameters = (ins "::mlir::RankedTensorType":$tile, TileGPU_Bases:$offsets,
                        TileGPU_Mode<TileGPU_MemorySpace, "Shared">:$space);
  let assemblyFormat = "`<` $tile `,` `offsets` custom<Bases>($offsets) (`,` $space^)? `>`";
  let builders = [TypeBuilder<(ins "::mlir::RankedTensorType":$tile,
                                   "::llvm::ArrayRef<uint32_t>":$offsets), [{
    return $_get($_ctxt, tile, offsets, MemorySpace::Shared);
  }]>];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<int64_t> getShape() const { return getTile().getShape(); }
    LinearMap getOffsetMap() const { return {BitList(getOffsets())}; }
    bool isInTensorMemory() const { return getSpace() == MemorySpace::Tensor; }
  }];
}

def TileGPU_RingType : TypeDef<TileGPU_Dialect, "Ring"> {
  let mnemonic = "ring";
  let summary = "queue of buffers from one role to another";
  let parameters = (ins "BufferType":$buffer);
  let assemblyFormat = "`<` $buffer `>`";
}

def TileGPU_MbarrierType : TypeDef<TileGPU_Dialect, "Mbarrier"> {
  let mnemonic = "mbarrier";
  let summary = "mbarrier in shared memory";
}

def TileGPU_TensorMapType : TypeDef<TileGPU_Dialect, "TensorMap"> {
  let mnemonic = "tensor_map";
  let summary = "TMA descriptor";
  let description = [{ `axes` (of the tensor view) and `box` go innermost first. }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$axes, ArrayRefParameter<"int64_t">:$box,
                        "int64_t":$swizzle_bytes,
                        DefaultValuedParameter<"bool", "false">:$rounds_to_tf32,
                        DefaultValuedParameter<"bool", "false">:$adds);
  let assemblyFormat = [{
    `<` (`adds` $adds^ `,`)? `axes` `[` $axes `]` `,` `box` `[` $box `]` `,` `swizzle` $swizzle_bytes
    (`,` `tf32` $rounds_to_tf32^)? `>`
  }];
}

#endif // TILE_GPU_BASE_TD
