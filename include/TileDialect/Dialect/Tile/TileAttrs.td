#ifndef TILE_ATTRS_TD
#define TILE_ATTRS_TD

include "TileDialect/Dialect/Tile/TileBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

// Cases are numbered as Tile IR bytecode numbers them.
class Tile_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::tile";
}

def Tile_Rounding : Tile_Enum<"Rounding", "rounding mode", [
  I32EnumAttrCase<"NearestEven", 0, "nearest_even">,
  I32EnumAttrCase<"Zero", 1, "zero">,
  I32EnumAttrCase<"Down", 2, "negative_inf">,
  I32EnumAttrCase<"Up", 3, "positive_inf">,
  I32EnumAttrCase<"Approx", 4, "approx">,
  I32EnumAttrCase<"Full", 5, "full">,
  I32EnumAttrCase<"NearestAway", 7, "nearest_away">]>;

// The keys of `optimization_hints`, which bytecode names and does not number.
def Tile_Hint : Tile_Enum<"Hint", "optimization hint", [
  I32EnumAttrCase<"AllowTma", 0, "allow_tma">,
  I32EnumAttrCase<"Latency", 1, "latency">,
  I32EnumAttrCase<"ClusterSize", 2, "num_cta_in_cga">,
  I32EnumAttrCase<"Warps", 3, "num_worker_warps_per_cta">,
  I32EnumAttrCase<"Occupancy", 4, "occupancy">]>;

def Tile_Signedness : Tile_Enum<"Signedness", "signedness", [
  I32EnumAttrCase<"Unsigned", 0, "unsigned">,
  I32EnumAttrCase<"Signed", 1, "signed">]>;

def Tile_Padding : Tile_Enum<"Padding", "padding value", [
  I32EnumAttrCase<"Zero", 0, "zero">,
  I32EnumAttrCase<"NegZero", 1, "neg_zero">,
  I32EnumAttrCase<"NaN", 2, "nan">,
  I32EnumAttrCase<"PosInf", 3, "pos_inf">,
  I32EnumAttrCase<"NegInf", 4, "neg_inf">]>;

def Tile_MemoryOrder : Tile_Enum<"MemoryOrder", "memory order", [
  I32EnumAttrCase<"Weak", 0, "weak">,
  I32EnumAttrCase<"Relaxed", 1, "relaxed">,
  I32EnumAttrCase<"Acquire", 2, "acquire">,
  I32EnumAttrCase<"Release", 3, "release">,
  I32EnumAttrCase<"AcqRel", 4, "acq_rel">]>;

def Tile_MemoryScope : Tile_Enum<"MemoryScope", "memory scope", [
  I32EnumAttrCase<"TileBlock", 0, "tl_blk">,
  I32EnumAttrCase<"Device", 1, "device">,
  I32EnumAttrCase<"System", 2, "sys">]>;

def Tile_AtomicMode : Tile_Enum<"AtomicMode", "atomic update", [
  I32EnumAttrCase<"And", 0, "and">,
  I32EnumAttrCase<"Or", 1, "or">,
  I32EnumAttrCase<"Xor", 2, "xor">,
  I32EnumAttrCase<"Add", 3, "add">,
  I32EnumAttrCase<"AddF", 4, "addf">,
  I32EnumAttrCase<"Max", 5, "max">,
  I32EnumAttrCase<"Min", 6, "min">,
  I32EnumAttrCase<"UMax", 7, "umax">,
  I32EnumAttrCase<"UMin", 8, "umin">,
  I32EnumAttrCase<"Exchange", 9, "xchg">]>;

class Tile_Attr<string name, string keyword> : AttrDef<Tile_Dialect, name> {
  let mnemonic = keyword;
}

def Tile_DivByAttr : Tile_Attr<"DivBy", "div_by"> {
  let summary = "Divisible by a power of two";
  let description = [{
    Holds of integers, of pointers (in bytes) and of a tensor view's base. With
    `every` E `along` A, each aligned run of E elements along axis A starts
    with a divisible value and then rises by one element.
  }];
  let parameters = (ins "uint64_t":$divisor,
                        OptionalParameter<"std::optional<int64_t>">:$every,
                        OptionalParameter<"std::optional<int64_t>">:$along);
  let assemblyFormat = "`<` $divisor (`,` `every` $every^ `along` $along)? `>`";
  let genVerifyDecl = 1;
}

def Tile_BoundedAttr : Tile_Attr<"Bounded", "bounded"> {
  let summary = "Within inclusive signed limits, each optional";
  let parameters = (ins OptionalParameter<"std::optional<int64_t>">:$lower,
                        OptionalParameter<"std::optional<int64_t>">:$upper);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Tile_SameElementsAttr : Tile_Attr<"SameElements", "same_elements"> {
  let summary = "Per axis, the length of aligned runs of equal values";
  let parameters = (ins ArrayRefParameter<"int64_t">:$runs);
  let assemblyFormat = "`<` $runs `>`";
  let genVerifyDecl = 1;
}

def Tile_Predicate
    : AnyAttrOf<[Tile_DivByAttr, Tile_BoundedAttr, Tile_SameElementsAttr]>;

#endif // TILE_ATTRS_TD
