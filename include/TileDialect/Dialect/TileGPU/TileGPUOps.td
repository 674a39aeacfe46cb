#ifndef TILE_GPU_OPS_TD
#define TILE_GPU_OPS_TD

include "TileDialect/Dialect/TileGPU/TileGPUBase.td"
include "TileDialect/Dialect/Tile/TileInterfaces.td"
include "TileDialect/Dialect/Tile/TileTypes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// Ops that declare no effects stay where they are, whatever pass runs.
class TileGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileGPU_Dialect, mnemonic, traits> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def TileGPU_RolesOp : TileGPU_Op<"roles", [NoTerminator, SingleBlock, NoRegionArguments]> {
  let summary = "Run several regions at once, each on warps of its own";
  let description = [{
    The roles meet only through rings. With `registers`, their threads change to that
    many, and neighbours with equal counts share whole warp groups. The first role computes.
  }];
  let arguments = (ins DenseI64ArrayAttr:$warps, OptionalAttr<DenseI64ArrayAttr>:$registers);
  let regions = (region VariadicRegion<SizedRegion<1>>:$roles);
  let assemblyFormat = "`warps` $warps (`registers` $registers^)? attr-dict-with-keyword $roles";
  let extraClassDeclaration = [{
    /// The number in the block of a role's first warp; one past the last role,
    /// the number of warps.
    int64_t getFirstWarp(size_t role);
  }];
  let hasVerifier = 1;
}

def TileGPU_BarrierOp : TileGPU_Op<"barrier"> {
  let summary = "Wait for all threads of this role, and see their accesses";
  let assemblyFormat = "attr-dict";
}

def TileGPU_SchedulingBarrierOp : TileGPU_Op<"scheduling_barrier"> {
  let summary = "Do nothing, but keep ptxas from moving instructions across";
  let assemblyFormat = "attr-dict";
}

def TileGPU_PingPongWaitOp : TileGPU_Op<"ping_pong_wait"> {
  let summary = "In a role of two warp groups, wait for this group's turn";
  let assemblyFormat = "attr-dict";
}

def TileGPU_PingPongSignalOp : TileGPU_Op<"ping_pong_signal"> {
  let summary = "End this group's turn";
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

def TileGPU_ClusterPlaceOp : TileGPU_Op<"cluster_place", [Pure]> {
  let summary = "Which block of its cluster this is, and 1 if it works with the others, else 0";
  let results = (outs I32:$rank, I32:$has_partner);
  let assemblyFormat = "attr-dict";
}

def TileGPU_Words : 1DTensorOf<[I32, I64]>;

def TileGPU_AllGatherOp : TileGPU_Op<"all_gather"> {
  let summary = "Give each block of the cluster the tiles of all";
  let description = [{
    The results are block 0's tiles, then block 1's, and so on. All blocks must
    run the op equally often.
  }];
  let arguments = (ins Variadic<TileGPU_Words>:$tiles);
  let results = (outs Variadic<TileGPU_Words>:$results);
  let hasVerifier = 1;
}

def TileGPU_AnchorOp : TileGPU_Op<"anchor", [Pure]> {
  let summary = "An address in global memory that is valid and a multiple of 16";
  let description = [{
    A TMA load whose box is wholly outside its array faults unless the
    descriptor's base is such an address.
  }];
  let results = (outs Tile_PointerType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def TileGPU_WarmCacheOp : TileGPU_Op<"warm_cache"> {
  let summary = "Start to bring memory into L2; both operands are multiples of 16";
  let arguments = (ins Tile_PointerType:$ptr, I32:$bytes);
}

def TileGPU_PrefetchOp : TileGPU_Op<"prefetch"> {
  let summary = "Start to bring runs of `width` elements along `axis` into L2";
  let arguments = (ins AnyRankedTensor:$ptr, Optional<AnyRankedTensor>:$mask, I32Attr:$axis, I32Attr:$width);
  let hasVerifier = 1;
}

def TileGPU_ConvertLayoutOp : TileGPU_Op<"convert_layout",
    [SameOperandsAndResultShape, SameOperandsAndResultElementType]> {
  let summary = "Move a tile between threads, by shuffles or through shared memory";
  let arguments = (ins AnyRankedTensor:$source);
  let results = (outs AnyRankedTensor:$result);
}

def TileGPU_OpaqueOp : TileGPU_Op<"opaque", [Pure, SameOperandsAndResultType]> {
  let summary = "The same tile, which LLVM and ptxas take for a new one";
  let description = [{ So they cannot merge what is computed from the two. }];
  let arguments = (ins RankedTensorOf<[AnyFloat, AnyInteger]>:$source);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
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

def TileGPU_StoreSharedOp : TileGPU_Op<"store_shared"> {
  let summary = "Fill a buffer of a ring from registers, for an MMA to read";
  let arguments = (ins AnyRankedTensor:$tile, TileGPU_BufferType:$buffer);
  let hasVerifier = 1;
}

def TileGPU_RingOp : TileGPU_Op<"ring"> {
  let summary = "Make a ring, with a full and an empty mbarrier for each stage";
  let description = [{
    Both blocks of a cluster fill a `multicast` ring equally often, and a buffer
    of it is empty once both have given theirs back.

    In a kernel with no roles, the same warps fill a ring by cp.async and empty it.
    That takes commit groups and barriers, and no mbarriers.
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$stages, TileGPU_CopyEngine:$engine,
                       UnitAttr:$multicast);
  let results = (outs TileGPU_RingType:$result);
  let assemblyFormat = "$engine $stages attr-dict `:` qualified(type($result))";
}

def TileGPU_RingAcquireOp : TileGPU_Op<"ring_acquire", [TypesMatchWith<"gives the ring's buffer",
    "ring", "buffer", "::llvm::cast<RingType>($_self).getBuffer()">]> {
  let summary = "Wait for the next buffer to be empty, to fill it";
  let description = [{ TMA reports its bytes to `full`. }];
  let arguments = (ins TileGPU_RingType:$ring);
  let results = (outs TileGPU_BufferType:$buffer, TileGPU_MbarrierType:$full);
  let assemblyFormat = "$ring attr-dict `:` qualified(type($ring))";
}

def TileGPU_RingCommitOp : TileGPU_Op<"ring_commit"> {
  let summary = "Have the acquired buffer count as full once the copies to it end";
  let arguments = (ins TileGPU_RingType:$ring);
  let assemblyFormat = "$ring attr-dict `:` qualified(type($ring))";
}

def TileGPU_RingWaitOp : TileGPU_Op<"ring_wait", [TypesMatchWith<"gives the ring's buffer",
    "ring", "result", "::llvm::cast<RingType>($_self).getBuffer()">]> {
  let summary = "Wait for the next buffer to be full, and hold it";
  let description = [{ With `held`, gives the last buffer again. }];
  let arguments = (ins TileGPU_RingType:$ring, UnitAttr:$held);
  let results = (outs TileGPU_BufferType:$result);
  let assemblyFormat = "$ring attr-dict `:` qualified(type($ring))";
}

def TileGPU_RingReleaseOp : TileGPU_Op<"ring_release"> {
  let summary = "Give back the buffer of the last wait but `keep`, if it is held";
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

def TileGPU_RestrideOp : TileGPU_Op<"restride"> {
  let summary = "Give a descriptor of the pool other strides, for the copies that follow";
  let description = [{
    `strides` count elements, and belong to the map's `axes`. The view that the
    map was made from has 0 there, and no copy by the map `may_be_far`.
  }];
  let arguments = (ins TileGPU_TensorMapType:$map, Variadic<I32>:$strides,
                       DenseI64ArrayAttr:$axes);
  let hasVerifier = 1;
}

def TileGPU_TmaLoadOp : TileGPU_Op<"tma_load"> {
  let summary = "Have TMA fill a buffer, and arrive at `full`";
  let description = [{
    `origin` is the tile's first element and `tile_axes` the buffer's axis, for
    each axis of the map. The origin is unsigned, and only with `may_be_far` may
    a tile that starts in the array reach coordinate 2^31.

    For a multicast ring the partner's origin follows. Where the two are equal,
    each block loads a part of the tile for both.

    A buffer with one more axis in front holds several tiles, and takes an
    origin for each.
  }];
  let arguments = (ins TileGPU_BufferType:$buffer, TileGPU_MbarrierType:$full,
                       TileGPU_TensorMapType:$map, Variadic<I32>:$origin,
                       DenseI64ArrayAttr:$tile_axes, UnitAttr:$may_be_far);
  let extraClassDeclaration = [{
    int64_t getNumParts();
    /// The type of one part.
    RankedTensorType getTile();
    bool isMulticast() { return getOrigin().size() > getNumParts() * getTileAxes().size(); }
  }];
  let hasVerifier = 1;
}

def TileGPU_TmaStoreOp : TileGPU_Op<"tma_store"> {
  let summary = "Start to store a tile by TMA, through shared memory of the op's own";
  let description = [{
    The address is that of `tma_load`. With a map that `adds`, each element is
    added atomically. Only `tma_store_wait` orders it with other accesses, but with
    `follows_ring` it also stays after the waits for rings that come before it.
  }];
  let arguments = (ins AnyRankedTensor:$tile, TileGPU_TensorMapType:$map,
                       Variadic<I32>:$origin, DenseI64ArrayAttr:$tile_axes,
                       UnitAttr:$may_be_far, UnitAttr:$follows_ring);
  let hasVerifier = 1;
}

def TileGPU_TmaStoreWaitOp : TileGPU_Op<"tma_store_wait"> {
  let summary = "A barrier that also waits for the role's TMA stores to end";
  let description = [{
    Later TMA stores follow what threads have written only with `proxy_fence`.
  }];
  let arguments = (ins UnitAttr:$proxy_fence);
  let assemblyFormat = "attr-dict";
}

def TileGPU_AsyncCopyOp : TileGPU_Op<"async_copy", [Tile_PointerAccessOpInterface]> {
  let summary = "Start to fill a buffer by cp.async";
  let description = [{ Masked elements become zero, and must be the last of their run. }];
  let arguments = (ins TileGPU_BufferType:$buffer, Tile_Pointer:$ptr, Optional<Tile_Bool>:$mask);
}

def TileGPU_ScaledMmaOp : TileGPU_Op<"scaled_mma",
    [Pure, Tile_MmaOpInterface, AllTypesMatch<["acc", "result"]>]> {
  let summary = "A `tile.mmaf_scaled` in a form that tensor cores take";
  let description = [{
    The operands are both fp8, or both bytes that hold two fp4 neighbours along K, the
    first in the low half. For each 32 bytes of depth, fp8 has one E8M0 scale, and fp4 two
    of those or four E4M3.
  }];
  let arguments = (ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs, RankedTensorOf<[F32]>:$acc,
                       AnyRankedTensor:$lhs_scale, AnyRankedTensor:$rhs_scale);
  let results = (outs RankedTensorOf<[F32]>:$result);
  let hasVerifier = 1;
}

class TileGPU_MmaOp<string mnemonic, Type lhsType, Type rhsType, list<Trait> traits = [],
                    dag more = (ins)>
    : TileGPU_Op<mnemonic, !listconcat([AllTypesMatch<["acc", "result"]>], traits)> {
  let arguments = !con((ins lhsType:$lhs, rhsType:$rhs, RankedTensorOf<[F32, I32]>:$acc), more,
                       (ins UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned, UnitAttr:$saturating));
  let results = (outs RankedTensorOf<[F32, I32]>:$result);
  let hasVerifier = 1;
}

def TileGPU_TileOrBuffer : AnyTypeOf<[AnyRankedTensor, TileGPU_BufferType]>;

def TileGPU_MmaSyncOp : TileGPU_MmaOp<"mma_sync", TileGPU_TileOrBuffer, TileGPU_TileOrBuffer,
    [MemoryEffects<[MemRead]>], (ins Variadic<AnyRankedTensor>:$scales, UnitAttr:$promotes)> {
  let summary = "An MMA of fragments in registers, or of buffers that it reads step by step";
  let description = [{
    With two `scales`, the operands are those of a `scaled_mma`. One that `promotes` adds
    each instruction's sums to the accumulator outside the tensor cores. An operand of f32 is
    rounded to tf32, ties to even.
  }];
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

def TileGPU_PairMmaOp : TileGPU_Op<"pair_mma",
    [Pure, Tile_MmaOpInterface, AllTypesMatch<["acc", "result"]>]> {
  let summary = "An MMA whose right operand is divided between the two blocks of a cluster";
  let description = [{
    The first block's `rhs` has the first half of the columns. Both blocks must run the op.
  }];
  let arguments = (ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs, RankedTensorOf<[F32]>:$acc);
  let results = (outs RankedTensorOf<[F32]>:$result);
  let hasVerifier = 1;
}

def TileGPU_TmemBuffer : Type<And<[TileGPU_BufferType.predicate,
    CPred<"::llvm::cast<::mlir::tile_gpu::BufferType>($_self).isInTensorMemory()">]>,
    "tile in tensor memory", "::mlir::tile_gpu::BufferType">;

def TileGPU_TmemAllocOp : TileGPU_Op<"tmem_alloc"> {
  let summary = "Give the block its columns of tensor memory, until the roles have ended";
  let arguments = (ins I32Attr:$columns);
  let results = (outs I32:$address);
  let assemblyFormat = "$columns attr-dict";
  let hasVerifier = 1;
}

def TileGPU_TmemLoadOp : TileGPU_Op<"tmem_load", [MemoryEffects<[MemRead]>]> {
  let summary = "Read a buffer of tensor memory into registers";
  let arguments = (ins TileGPU_TmemBuffer:$buffer);
  let results = (outs AnyRankedTensor:$tile);
  let hasVerifier = 1;
}

def TileGPU_TmemStoreOp : TileGPU_Op<"tmem_store"> {
  let summary = "Fill a buffer of tensor memory from registers";
  let arguments = (ins AnyRankedTensor:$tile, TileGPU_TmemBuffer:$buffer);
  let hasVerifier = 1;
}

def TileGPU_Tcgen05MmaOp : TileGPU_Op<"tcgen05_mma"> {
  let summary = "Have one thread start an MMA into tensor memory";
  let description = [{
    Unless `accumulates`, the product replaces what `acc` held. The role's later ring
    commits and releases take effect once the MMA has ended.

    `scales`, if any, are those of the rows of `lhs` and the columns of `rhs`, one for each
    `scale_run` elements along K. With them, an i8 operand holds pairs of fp4. In a pair of blocks, `rhs` is
    that of a `pair_mma`.
  }];
  let arguments = (ins TileGPU_BufferType:$lhs, TileGPU_BufferType:$rhs,
                       TileGPU_TmemBuffer:$acc, I1:$accumulates,
                       Variadic<TileGPU_TmemBuffer>:$scales,
                       DefaultValuedAttr<I32Attr, "0">:$scale_run,
                       UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned, UnitAttr:$saturating);
  let hasVerifier = 1;
}

// --tile-gpu-lower-protocol leaves these, beside the ops of `nvvm`. From then on
// a scalar may differ between threads.

def TileGPU_ThreadIdOp : TileGPU_Op<"thread_id", [Pure]> {
  let summary = "The numbers of this thread and its warp within their role";
  let results = (outs I32:$thread, I32:$warp);
  let assemblyFormat = "attr-dict";
}

def TileGPU_SendOp : TileGPU_Op<"send"> {
  let summary = "Start to write a tile to this buffer in every block of the cluster";
  let description = [{ Each block's mbarrier `full` counts the bytes that arrive there. }];
  let arguments = (ins TileGPU_Words:$tile, TileGPU_BufferType:$buffer,
                       TileGPU_MbarrierType:$full);
  let hasVerifier = 1;
}

def TileGPU_SharedAtOp : TileGPU_Op<"shared_at", [Pure]> {
  let summary = "The buffer, mbarrier or pointer at byte `offset + slot * stride` of shared memory";
  let arguments = (ins I32Attr:$offset, I32:$slot, I32Attr:$stride);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$offset `+` $slot `*` $stride attr-dict `:` type($result)";
}

def TileGPU_TmemAtOp : TileGPU_Op<"tmem_at", [Pure]> {
  let summary = "The buffer at an address of tensor memory";
  let arguments = (ins I32:$address);
  let results = (outs TileGPU_TmemBuffer:$result);
  let assemblyFormat = "$address attr-dict `:` qualified(type($result))";
}

def TileGPU_TmemFreeOp : TileGPU_Op<"tmem_free"> {
  let summary = "Wait for all threads that may use the block's tensor memory, and free it";
  let arguments = (ins I32:$address, I32Attr:$columns);
  let assemblyFormat = "$address `,` $columns attr-dict";
}

def TileGPU_FreeTensorMapsOp : TileGPU_Op<"free_tensor_maps"> {
  let summary = "Give back to the pool the slot that holds this descriptor and its fellows";
  let arguments = (ins TileGPU_TensorMapType:$map);
}

#endif // TILE_GPU_OPS_TD
