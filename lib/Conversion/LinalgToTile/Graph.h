// What a kernel computes, as a graph of scalars that depend on loops.
//
// `relu(x[i, k] * w[k, j] summed over k)` is a few nodes, whatever reshapes,
// slices and pads stood between its ops: those only change the indices of
// loads. Equal nodes are one node, and nodes are simplified as they are made.
// Tiles come later, when each loop gets a size.

#ifndef TILE_CONVERSION_LINALGTOTILE_GRAPH_H
#define TILE_CONVERSION_LINALGTOTILE_GRAPH_H

#include "Conversion/LinalgToTile/Index.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/FoldingSet.h"

#include <deque>

namespace mlir::tile::from_linalg {

constexpr StringLiteral kHintsAttr = "optimization_hints";

using Exprs = SmallVector<Expr, 4>;

struct Node : llvm::FoldingSetNode {
  enum Kind : uint8_t {
    /// `attribute`.
    Constant,
    /// `value`, which the launch gives.
    Scalar,
    /// Axis `number` of the tensor `value`, or else the operand, which a tensor
    /// has as its size. It is from 0 to 2^31 - 1, as is a stride.
    Size,
    Stride,
    /// Runs from 0 to below `index`. `number` tells loops of one extent apart.
    Loop,
    /// (dividend, divisor), rounded down.
    Quotient,
    /// `index`, whose atoms are the operands.
    Sum,
    /// (sum) >= 0.
    NonNegative,
    /// The `arith`, `math` or `tile` op `name`, with the dictionary
    /// `attribute`.
    Apply,
    /// (offset, guard) in the tensor `value`; zero where the guard is false.
    /// `attribute` holds hints.
    Load,
    /// (offset, guard, element) to the tensor `value`; atomic if `attribute`
    /// is a mode.
    Store,
    /// (element, condition): the element, and an assertion with the message
    /// `attribute`.
    Checked,
    /// (term), combined along `loops` in any order by the op `name`.
    Reduce,
    /// The sum of the products of (lhs, rhs) along `loops`, from 0 or a third
    /// operand. Bits 0 and 1 of
    /// `number` say which is unsigned.
    Mma,
    /// (scores, values, first key, last key) along one loop. With the scale
    /// `attribute` and weights of `exp(scale * (scores - top))`, its results
    /// are the top score, the sum of weights, and the sum of weighted values.
    Attention,
    /// What a `Fold` carries. The operands only say what it varies with.
    State,
    /// (initial..., state..., next...), one step after another along `loops`.
    Fold,
    /// Result `number` of (a node of a tuple type).
    Result
  };

  template <typename... Ops>
  bool is() const {
    return kind == Apply &&
           ((name->getStringRef() == Ops::getOperationName()) || ...);
  }
  bool dependsOn(Expr loop) const { return llvm::is_contained(free, loop); }
  // NOLINTNEXTLINE(readability-identifier-naming): FoldingSet names it.
  void Profile(llvm::FoldingSetNodeID &key) const;

  Kind kind;
  /// Never `index`, which counts as i64.
  Type type;
  Exprs operands;
  /// The loops that it reduces along. A loop may be bound by several nodes, and
  /// also be one of the kernel's own.
  Exprs loops;
  Index index;
  std::optional<OperationName> name;
  Attribute attribute;
  Value value;
  unsigned number = 0;

  // The graph fills in the rest.
  unsigned id = 0;
  LocationAttr loc;
  /// The loops that it varies with, oldest first.
  Exprs free;
  Bounds bounds{};
  /// Whether the host can compute it.
  bool isOnHost = false;
};

inline bool isOlder(Expr first, Expr second) { return first->id < second->id; }

class Graph {
public:
  explicit Graph(Location loc) : loc(loc), types(loc.getContext()) {}

  /// The one node that equals `node`, with no simplification.
  Expr intern(Node node);

  Expr constant(TypedAttr value);
  Expr real(Type type, double value);
  Expr boolean(bool value) { return constant(types.getBoolAttr(value)); }
  Expr zero(Type type);
  Expr loop(unsigned number, const Index &extent);
  /// An i64 unless `type` is given.
  Expr sum(const Index &index, Type type = {});
  /// `divisor` must be positive.
  Index quotient(const Index &dividend, const Index &divisor);
  Index remainder(const Index &dividend, const Index &divisor);
  Expr nonNegative(const Index &index);
  Expr isBelow(const Index &index, const Index &size);
  Expr load(Value tensor, const Index &offset, Expr guard, Attribute hints);
  Expr checked(Expr element, Expr condition, Attribute message);
  Expr result(Expr tuple, unsigned number);

  // Arithmetic.cpp
  Expr apply(OperationName name, Type type, Exprs operands,
             DictionaryAttr attributes = {});
  template <typename Op>
  Expr apply(Type type, Exprs operands,
             ArrayRef<NamedAttribute> attributes = {}) {
    return apply(getName<Op>(), type, std::move(operands),
                 types.getDictionaryAttr(attributes));
  }
  /// For an op whose result has the type of its last operand.
  template <typename Op>
  Expr apply(const Exprs &operands) {
    return apply<Op>(operands.back()->type, operands);
  }
  /// The results of the scalar op `op`.
  Exprs apply(Operation *op, Exprs operands);
  Expr both(Expr first, Expr second);
  Expr negate(Expr condition);
  Expr equal(const Index &first, const Index &second);
  /// From one float type to another.
  Expr convert(Expr number, Type type);
  /// A select that leaves zeros to the guard of a load.
  Expr pad(Expr isInside, Expr inside, Expr outside);

  // Reductions.cpp
  /// An MMA if it can be. Sums of 16-bit floats come out as f32.
  Expr reduce(OperationName combiner, const Exprs &loops, Expr term);

  /// `node` with other operands and loops, simplified.
  Expr rebuild(Expr node, const Exprs &operands, const Exprs &loops);

  template <typename Op>
  OperationName getName() {
    return OperationName(Op::getOperationName(), types.getContext());
  }

  /// For the nodes that are made next.
  Location loc;
  Builder types;

private:
  std::deque<Node> nodes;
  llvm::FoldingSet<Node> known;
};

/// Makes nodes anew, from the leaves up.
struct Rewriter {
  Expr operator()(Expr node);
  Exprs operator()(ArrayRef<Expr> nodes);

  Graph &graph;
  /// What each node becomes. Entries may be given beforehand.
  DenseMap<Expr, Expr> images{};
  /// The loops that are bound in place of a loop that is replaced.
  DenseMap<Expr, Exprs> binders{};
  /// Has the last word on each node.
  std::function<Expr(Expr old, Expr rebuilt)> finish;
};

/// All that `roots` are computed from, operands before their users.
SmallVector<Expr> getNodes(ArrayRef<Expr> roots);
bool holds(ArrayRef<Expr> roots, ArrayRef<Node::Kind> kinds);

/// The type of nodes, and of memory, for a value of `type` or its elements.
Type getNodeType(Type type);
std::optional<double> getReal(Expr node);
bool isTrue(Expr condition);
bool isIntegerDivision(OperationName name);
/// Whether the op `name` on these types is one that a launch sequence has.
bool runsOnHost(OperationName name, ArrayRef<Type> types);

/// What changes no bit of a value that the op `name` combines it with. Null
/// unless that op is associative and commutative.
TypedAttr getNeutral(OperationName name, Type type);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_GRAPH_H
