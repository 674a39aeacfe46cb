#ifndef TILE_GPU_OPS_TD
#define TILE_GPU_OPS_TD

include "Dialect/TileGPU/TileGPUBase.td"
include "TileDialect/Dialect/Tile/TileTypes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// Ops that declare no effects stay where they are, whatever pass runs.
class TileGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileGPU_Dialect, mnemonic, traits> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def TileGPU_RolesOp : TileGPU_Op<"roles", [NoTerminator, SingleBlock, NoRegionArguments]> {
  let summary = "Run two regions at once, on the warps that the plan gives each";
  let description = [{ The roles meet only through rings. }];
  let regions = (region SizedRegion<1>:$compute, SizedRegion<1>:$copy);
  let assemblyFormat = "`compute` $compute `copy` $copy attr-dict";
}

def TileGPU_BarrierOp : TileGPU_Op<"barrier"> {
  let summary = "Wait for all threads of this role, and see their accesses";
  let assemblyFormat = "attr-dict";
}

def TileGPU_LogicalGridOp : TileGPU_Op<"logical_grid", [Pure]> {
  let summary = "The grid that the user asked for, and this block's share of it";
  let description = [{
    Makes the kernel persistent. The block runs the tile blocks numbered
    `first`, `first + step`, and so on, where x counts fastest.
  }];
  let results = (outs I32:$x, I32:$y, I32:$z, I64:$first, I64:$step);
  let assemblyFormat = "attr-dict";
}

def TileGPU_PartnerOp : TileGPU_Op<"partner", [Pure]> {
  let summary = "The tile block that the cluster's other block runs beside this one";
  let description = [{
    If the tile blocks do not come out in pairs, each block of the launch works
    alone and is its own partner.
  }];
  let arguments = (ins I64:$number);
  let results = (outs I64:$result);
  let assemblyFormat = "$number attr-dict";
}

def TileGPU_WarmCacheOp : TileGPU_Op<"warm_cache"> {
  let summary = "Start to bring memory into L2; both operands are multiples of 16";
  let arguments = (ins Tile_PointerType:$ptr, I32:$bytes);
}

def TileGPU_ConvertLayoutOp : TileGPU_Op<"convert_layout",
    [SameOperandsAndResultShape, SameOperandsAndResultElementType]> {
  let summary = "Move a tile between threads, through shared memory";
  let arguments = (ins AnyRankedTensor:$source);
  let results = (outs AnyRankedTensor:$result);
}

def TileGPU_StageOp : TileGPU_Op<"stage"> {
  let summary = "Copy a tile, or one slice of it, to a new buffer";
  let description = [{ `origin` is the row-major index of the slice's first element. }];
  let arguments = (ins AnyRankedTensor:$source, I32Attr:$origin);
  let results = (outs TileGPU_BufferType:$result);
  let hasVerifier = 1;
}

def TileGPU_ViewOp : TileGPU_Op<"view", [Pure]> {
  let summary = "The same memory as a reshaped or permuted buffer";
  let arguments = (ins TileGPU_BufferType:$source);
  let results = (outs TileGPU_BufferType:$result);
}

def TileGPU_LoadSharedOp : TileGPU_Op<"load_shared", [MemoryEffects<[MemRead]>]> {
  let summary = "Read a buffer, or one slice of it, into registers";
  let description = [{ `origin` is the row-major index of the slice's first element. }];
  let arguments = (ins TileGPU_BufferType:$source, Optional<I32>:$origin);
  let results = (outs AnyRankedTensor:$result);
  let hasVerifier = 1;
}

def TileGPU_RingOp : TileGPU_Op<"ring"> {
  let summary = "Make a ring, with a full and an empty mbarrier for each stage";
  let description = [{
    Both blocks of a cluster fill a `multicast` ring equally often, and a buffer
    of it is empty once both have given theirs back.
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$stages, TileGPU_CopyEngine:$engine,
                       UnitAttr:$multicast);
  let results = (outs TileGPU_RingType:$result);
  let assemblyFormat = "$engine $stages attr-dict `:` qualified(type($result))";
}

def TileGPU_RingWaitOp : TileGPU_Op<"ring_wait", [TypesMatchWith<"gives the ring's buffer",
    "ring", "result", "::llvm::cast<RingType>($_self).getBuffer()">]> {
  let summary = "Wait for the next buffer to be full, and hold it";
  let description = [{ With `held`, gives the oldest buffer that is held already. }];
  let arguments = (ins TileGPU_RingType:$ring, UnitAttr:$held);
  let results = (outs TileGPU_BufferType:$result);
  let assemblyFormat = "$ring attr-dict `:` qualified(type($ring))";
}

def TileGPU_RingReleaseOp : TileGPU_Op<"ring_release"> {
  let summary = "Give back the oldest buffer held, if more than `keep` are";
  let arguments = (ins TileGPU_RingType:$ring, I32Attr:$keep);
  let assemblyFormat = "$ring `keep` $keep attr-dict `:` qualified(type($ring))";
}

def TileGPU_TensorMapsOp : TileGPU_Op<"tensor_maps"> {
  let summary = "Make all the descriptors of a role, which last until it ends";
  let description = [{ With `on_host` the launcher builds them. }];
  let arguments = (ins Variadic<Tile_TensorViewType>:$views, UnitAttr:$on_host);
  let results = (outs Variadic<TileGPU_TensorMapType>:$maps);
  let hasVerifier = 1;
}

def TileGPU_TmaLoadOp : TileGPU_Op<"tma_load"> {
  let summary = "Wait for a ring's next buffer to be empty, and have TMA fill it";
  let description = [{
    `origin` is the tile's first element and `tile_axes` the buffer's axis, for
    each axis of the map. The origin is unsigned, and only with `may_be_far` may
    a tile that starts in the array reach coordinate 2^31.

    For a multicast ring the partner's origin follows. Where the two are equal,
    each block loads a part of the tile for both.
  }];
  let arguments = (ins TileGPU_RingType:$ring, TileGPU_TensorMapType:$map,
                       Variadic<I32>:$origin, DenseI64ArrayAttr:$tile_axes,
                       UnitAttr:$may_be_far);
  let hasVerifier = 1;
}

def TileGPU_TmaStoreOp : TileGPU_Op<"tma_store"> {
  let summary = "Start to store a tile by TMA, through shared memory of the op's own";
  let description = [{
    The address is that of `tma_load`. Nothing can be ordered after it, but for
    its own later runs with `in_order`.
  }];
  let arguments = (ins AnyRankedTensor:$tile, TileGPU_TensorMapType:$map,
                       Variadic<I32>:$origin, DenseI64ArrayAttr:$tile_axes,
                       UnitAttr:$may_be_far, UnitAttr:$in_order);
  let hasVerifier = 1;
}

def TileGPU_AsyncCopyOp : TileGPU_Op<"async_copy"> {
  let summary = "Wait for a ring's next buffer to be empty, and have cp.async fill it";
  let description = [{ Masked elements become zero, and must be the last of their run. }];
  let arguments = (ins TileGPU_RingType:$ring, Tile_Pointer:$ptr, Optional<Tile_Bool>:$mask);
}

class TileGPU_MmaOp<string mnemonic, Type lhsType, Type rhsType, list<Trait> traits = []>
    : TileGPU_Op<mnemonic, !listconcat([AllTypesMatch<["acc", "result"]>], traits)> {
  let arguments = (ins lhsType:$lhs, rhsType:$rhs, RankedTensorOf<[F32, I32]>:$acc,
                       UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned, UnitAttr:$saturating);
  let results = (outs RankedTensorOf<[F32, I32]>:$result);
  let hasVerifier = 1;
}

def TileGPU_TileOrBuffer : AnyTypeOf<[AnyRankedTensor, TileGPU_BufferType]>;

def TileGPU_MmaSyncOp : TileGPU_MmaOp<"mma_sync", TileGPU_TileOrBuffer, TileGPU_TileOrBuffer,
                                      [MemoryEffects<[MemRead]>]> {
  let summary = "An MMA of fragments in registers, or of buffers that it reads step by step";
}

def TileGPU_WgmmaOp : TileGPU_MmaOp<"wgmma", TileGPU_TileOrBuffer, TileGPU_BufferType> {
  let summary = "Start an MMA, as one group of wgmma instructions";
  let description = [{
    Until it has passed through a `wgmma_wait`, the result may only be carried
    round a loop or be the accumulator of another `wgmma`.
  }];
}

def TileGPU_WgmmaWaitOp : TileGPU_Op<"wgmma_wait",
    [RangedTypesMatchWith<"results have the operands' types", "tiles", "results",
                          "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "Wait until at most `pending` MMAs are in flight";
  let arguments = (ins Variadic<AnyRankedTensor>:$tiles, I32Attr:$pending);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = "`pending` $pending attr-dict (`(` $tiles^ `:` type($tiles) `)`)?";
}

#endif // TILE_GPU_OPS_TD
