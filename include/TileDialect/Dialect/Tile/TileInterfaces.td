#ifndef TILE_INTERFACES_TD
#define TILE_INTERFACES_TD

include "mlir/IR/OpBase.td"

class Tile_OpInterface<string name, list<Interface> bases = []>
    : OpInterface<name # "OpInterface", bases> {
  let cppNamespace = "::mlir::tile";
}

def Tile_HintedOpInterface : Tile_OpInterface<"Hinted"> {
  let description = "An op that may carry optimization hints.";
  let methods = [
    InterfaceMethod<"The hints, or null.", "::mlir::DictionaryAttr", "getOptimizationHintsAttr">];
  let extraClassDeclaration = [{
    /// The hint's value if the op has it; a boolean is 0 or 1.
    std::optional<int64_t> getHint(Hint hint) {
      ::mlir::DictionaryAttr hints = getOptimizationHintsAttr();
      auto value = hints ? hints.getAs<::mlir::IntegerAttr>(stringifyHint(hint)) : nullptr;
      if (!value)
        return std::nullopt;
      return static_cast<int64_t>(value.getValue().getLimitedValue(INT64_MAX));
    }
  }];
}

def Tile_OrderedOpInterface : Tile_OpInterface<"Ordered"> {
  let description = "An op with an effect that tokens order.";
  let methods = [
    InterfaceMethod<"The token that it follows, or null.", "::mlir::Value", "getToken">,
    InterfaceMethod<"The same, to edit.", "::mlir::MutableOperandRange", "getTokenMutable">,
    InterfaceMethod<"The token that follows it.", "::mlir::Value", "getResultToken">];
}

def Tile_AccessOpInterface
    : Tile_OpInterface<"Access", [Tile_OrderedOpInterface, Tile_HintedOpInterface]> {
  let description = "A load, store or atomic update of global memory.";
  let methods = [
    InterfaceMethod<"Its memory order.", "::mlir::tile::MemoryOrder", "getOrder">,
    InterfaceMethod<"Its scope, unless it is weak.",
                    "std::optional<::mlir::tile::MemoryScope>", "getScope">];
}

def Tile_ViewAccessOpInterface : Tile_OpInterface<"ViewAccess", [Tile_AccessOpInterface]> {
  let description = "An access to one tile of a view.";
  let methods = [
    InterfaceMethod<"The view.", "::mlir::TypedValue<::mlir::tile::TileViewType>", "getView">,
    InterfaceMethod<"The same, to edit.", "::mlir::OpOperand &", "getViewMutable">,
    InterfaceMethod<"The tile's place in the view.", "::mlir::OperandRange", "getIndices">,
    InterfaceMethod<"For each axis, whether the tile is inside the array; or null.",
                    "::mlir::DenseBoolArrayAttr", "getInboundsAttr">,
    InterfaceMethod<"Sets that.", "void", "setInboundsAttr",
                    (ins "::mlir::DenseBoolArrayAttr":$inbounds)>];
}

def Tile_PointerAccessOpInterface : Tile_OpInterface<"PointerAccess"> {
  let description = "An access through a scalar or tile of pointers.";
  let methods = [
    InterfaceMethod<"The pointers.", "::mlir::Value", "getPtr">,
    InterfaceMethod<"Which of them take part, or null.", "::mlir::Value", "getMask">,
    InterfaceMethod<"The same, to edit.", "::mlir::MutableOperandRange", "getMaskMutable">];
}

def Tile_MmaOpInterface : Tile_OpInterface<"Mma"> {
  let description = "`lhs * rhs + acc` on tiles, which are its first three operands.";
  let methods = [
    InterfaceMethod<"Rows by depth.", "::mlir::Value", "getLhs">,
    InterfaceMethod<"Depth by columns.", "::mlir::Value", "getRhs">,
    InterfaceMethod<"What is added to.", "::mlir::Value", "getAcc">];
}

#endif // TILE_INTERFACES_TD
