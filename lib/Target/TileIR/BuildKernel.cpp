// Builds a kernel from its records, with structured control flow.
//
// In Tile IR a branch of an `if` may end in `continue`, `break` or `return`;
// in scf a region always runs to its end. So the ops that follow such an `if`
// move into a branch, and the way a region was left becomes part of what it
// yields. No op is duplicated:
//
//   if %c { break %x }           %again, %next = scf.if %c { yield false, %x }
//   rest                    =>                   else { rest; yield true, %y }
//   continue %y                  scf.condition(%again) %next

#include "Target/TileIR/Records.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;
using Values = SmallVector<Value>;

static constexpr Field kUnsigned = unitField("unsignedCmp", 0);

ArrayRef<OpFormat> tileir::getStructureFormats() {
  using Kind = Field::Kind;
  constexpr Field kRegion{Kind::Regions, {}, 1};
  constexpr Field kDim{Kind::Integer, "dim"};
  constexpr Field kIdentities{Kind::TaggedArray, "identities"};
  static const OpFormat formats[] = {
      {50, "if", {kTypes, kOperand, {Kind::Regions, {}, 2}}, {}, Structure::If},
      {41,
       "for",
       {kTypes, kFlags.since(2), kUnsigned, {Kind::Operands, {}, 3}, kRegion},
       {},
       Structure::For},
      {65, "loop", {kTypes, kOperands, kRegion}, {}, Structure::Loop},
      {88,
       "reduce",
       {kTypes, kDim, kIdentities, kOperands, kRegion},
       {},
       Structure::Combiner},
      {94,
       "scan",
       {kTypes,
        kDim,
        {Kind::UnitByte, "reverse"},
        kIdentities,
        kOperands,
        kRegion},
       {},
       Structure::Combiner},
      {109, "yield", {kTypes, kOperands}, {}, Structure::Yield},
      {17, "continue", {kTypes, kOperands}, {}, Structure::Continue},
      {10, "break", {kTypes, kOperands}, {}, Structure::Break},
      {92, "return", {kTypes, kOperands}, {}, Structure::Return},
  };
  return formats;
}

ValueRange PendingOp::create(StringRef name) {
  if (!name.empty())
    state.name = OperationName(name, builder.getContext());
  if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>()) {
    SmallVector<int32_t> sizes;
    for (ValueRange group : operandGroups)
      sizes.push_back(static_cast<int32_t>(group.size()));
    state.addAttribute("operandSegmentSizes",
                       builder.getDenseI32ArrayAttr(sizes));
  }
  return builder.create(state)->getResults();
}

std::optional<int64_t> PendingOp::takeEnum(StringRef name) {
  if (Attribute number = state.attributes.erase(name))
    return cast<IntegerAttr>(number).getInt();
  return std::nullopt;
}

namespace {
/// What the body of the innermost loop, or of the kernel, yields: in this order
/// and each if needed, whether to repeat, the carried values, the loop's
/// results, and whether the kernel has returned.
struct BodyState {
  /// The ways in which the body may be left.
  unsigned exits = Return;
  TypeRange carriedTypes = {};
  TypeRange resultTypes = {};
  /// A whole state, of which an exit replaces only its own part.
  Values idle = {};
  bool hasRepeatFlag = false;
  bool hasReturnFlag = false;
  size_t resultsStart = 0;
};

/// What the region under construction yields. With both parts, it starts with a
/// flag that is true if the region fell through.
struct Frame {
  /// The operands of `yield`, if the region can fall through.
  std::optional<TypeRange> yielded;
  /// The state, if the region can be left in another way.
  const BodyState *body = nullptr;

  SmallVector<Type> getTypes(Builder &builder) const {
    SmallVector<Type> types;
    if (yielded && body)
      types.push_back(builder.getI1Type());
    llvm::append_range(types, yielded.value_or(TypeRange()));
    if (body)
      llvm::append_range(types, ValueRange(body->idle).getTypes());
    return types;
  }
};

/// The functions that return `Values` give what their frame yields, which is
/// meaningless after an error.
class KernelBuilder {
public:
  KernelBuilder(Block &block, Reporter &reporter, bool accumulatesTokens)
      : builder(OpBuilder::atBlockEnd(&block)), reporter(reporter),
        loc(builder.getUnknownLoc()), accumulatesTokens(accumulatesTokens) {}

  Values buildBlock(const RecordBlock &block, ValueRange arguments,
                    const Frame &frame);

private:
  using Branch = function_ref<Values()>;

  Values buildRecords(ArrayRef<Record> records, const Frame &frame);
  Values buildTerminator(const Record &record, const Frame &frame);
  Values buildExitingIf(const Record &record, Branch rest, const Frame &frame);
  void buildPlainOp(const Record &record);
  void buildCombiner(const Record &record);
  /// These give the flag that says the kernel has returned, if it can have.
  Value buildFor(const Record &record);
  Value buildLoop(const Record &record);

  Values createIf(Value condition, const Frame &frame, Branch whenTrue,
                  Branch whenFalse);
  Values createIf(const Record &record, const Frame &frame);
  Block *startRegion(Region &region, TypeRange arguments);
  Value createFlag(bool value);
  Value createUnused(Type type);
  Values fallThrough(ValueRange yielded, const Frame &frame);
  Values leaveWith(ValueRange state, const Frame &frame);
  void joinEarlierTokens(Values &state, const BodyState &body);
  Values leaveBy(Exit exit, ValueRange operands, const Frame &frame);

  Values getOperands(const Record &record);
  OperationState getTileOpState(const Record &record);
  void bind(ValueId first, ValueRange defined);
  bool expectTypes(TypeRange found, TypeRange expected, const Twine &what);
  void moveTo(const Record &record);

  OpBuilder builder;
  Reporter &reporter;
  Location loc;
  const bool accumulatesTokens;
  DenseMap<ValueId, Value> values;
  unsigned depth = 0;
};
} // namespace

void KernelBuilder::moveTo(const Record &record) {
  loc = record.loc;
  reporter.moveTo(loc);
}

Values KernelBuilder::getOperands(const Record &record) {
  return llvm::map_to_vector(record.operands,
                             [&](ValueId id) { return values.lookup(id); });
}

void KernelBuilder::bind(ValueId first, ValueRange defined) {
  for (Value value : defined)
    values[first++] = value;
}

bool KernelBuilder::expectTypes(TypeRange found, TypeRange expected,
                                const Twine &what) {
  if (!llvm::equal(found, expected))
    reporter.error() << what.str() << " have types (" << found
                     << "), but must have (" << expected << ")";
  return !reporter.hasFailed();
}

Value KernelBuilder::createFlag(bool value) {
  return arith::ConstantOp::create(builder, loc, builder.getBoolAttr(value));
}

/// A value for a place that is not read on this path.
Value KernelBuilder::createUnused(Type type) {
  if (isa<TokenType>(type))
    return MakeTokenOp::create(builder, loc);
  if (isa<PointerType>(getElementTypeOrSelf(type)))
    return IntToPtrOp::create(
        builder, loc, type,
        createUnused(withElementType(type, builder.getI64Type())));
  if (!isScalarOrTile(type)) {
    reporter.error() << "a view cannot be the result of an 'if' or a loop";
    return createFlag(false);
  }
  // f8E8M0FNU has no zero.
  Type element = getElementTypeOrSelf(type);
  return arith::ConstantOp::create(builder, loc,
                                   isa<Float8E8M0FNUType>(element)
                                       ? builder.getOneAttr(type)
                                       : builder.getZeroAttr(type));
}

Values KernelBuilder::fallThrough(ValueRange yielded, const Frame &frame) {
  if (!frame.body)
    return yielded;
  Values all = {createFlag(true)};
  llvm::append_range(all, yielded);
  llvm::append_range(all, frame.body->idle);
  return all;
}

Values KernelBuilder::leaveWith(ValueRange state, const Frame &frame) {
  if (!frame.yielded)
    return state;
  Values all = {createFlag(false)};
  for (Type type : *frame.yielded)
    all.push_back(createUnused(type));
  llvm::append_range(all, state);
  return all;
}

void KernelBuilder::joinEarlierTokens(Values &state, const BodyState &body) {
  ArrayRef<Value> carried =
      ArrayRef(body.idle).slice(body.hasRepeatFlag, body.carriedTypes.size());
  auto isToken = [](Value value) { return isa<TokenType>(value.getType()); };
  for (auto [next, earlier] : llvm::zip_equal(state, body.idle)) {
    if (next == earlier || !isToken(next))
      continue;
    Values tokens{next};
    // A result with a place of its own could stand for any of them.
    if (llvm::is_contained(carried, earlier))
      tokens.push_back(earlier);
    else
      llvm::append_range(tokens, llvm::make_filter_range(carried, isToken));
    reporter.countValues(tokens.size());
    next = JoinTokensOp::create(builder, loc, next.getType(), tokens);
  }
}

Values KernelBuilder::leaveBy(Exit exit, ValueRange operands,
                              const Frame &frame) {
  const BodyState &body = *frame.body;
  Values state = body.idle;
  if (exit == Continue) {
    llvm::copy(operands, state.begin() + body.hasRepeatFlag);
    if (body.hasRepeatFlag)
      state.front() = createFlag(true);
  } else if (exit == Break) {
    llvm::copy(operands, state.begin() + body.resultsStart);
  } else if (body.hasReturnFlag) {
    state.back() = createFlag(true);
  }
  if (accumulatesTokens)
    joinEarlierTokens(state, body);
  return leaveWith(state, frame);
}

Values KernelBuilder::buildTerminator(const Record &record,
                                      const Frame &frame) {
  auto exit = static_cast<Exit>(record.exits);
  std::optional<TypeRange> expected;
  if (exit == Fall)
    expected = frame.yielded;
  else if (frame.body && (frame.body->exits & exit))
    expected = exit == Continue ? frame.body->carriedTypes
               : exit == Break  ? frame.body->resultTypes
                                : TypeRange();
  if (!expected) {
    reporter.error() << "'" << record.format->name << "' is not allowed here";
    return {};
  }
  Values operands = getOperands(record);
  if (!expectTypes(ValueRange(operands).getTypes(), *expected,
                   "the operands of '" + record.format->name + "'"))
    return {};
  return exit == Fall ? fallThrough(operands, frame)
                      : leaveBy(exit, operands, frame);
}

Block *KernelBuilder::startRegion(Region &region, TypeRange arguments) {
  return builder.createBlock(&region, {}, arguments,
                             SmallVector<Location>(arguments.size(), loc));
}

Values KernelBuilder::createIf(Value condition, const Frame &frame,
                               Branch whenTrue, Branch whenFalse) {
  Location ifLoc = loc;
  auto op = scf::IfOp::create(builder, loc, frame.getTypes(builder), condition,
                              /*addThenBlock=*/false, /*addElseBlock=*/false);
  // Each `if` that may leave a loop yields all that the loop carries, twice.
  reporter.countValues(size_t{3} * op.getNumResults());
  for (auto [region, branch] : {std::pair(&op.getThenRegion(), whenTrue),
                                std::pair(&op.getElseRegion(), whenFalse)}) {
    startRegion(*region, {});
    scf::YieldOp::create(builder, ifLoc, branch());
  }
  if (op.getNumResults() == 0 && llvm::hasSingleElement(*op.elseBlock()))
    op.elseBlock()->erase();
  builder.setInsertionPointAfter(op);
  loc = ifLoc;
  return op.getResults();
}

Values KernelBuilder::createIf(const Record &record, const Frame &frame) {
  return createIf(
      getOperands(record).front(), frame,
      [&] { return buildBlock(record.regions[0], {}, frame); },
      [&] { return buildBlock(record.regions[1], {}, frame); });
}

Values KernelBuilder::buildExitingIf(const Record &record, Branch rest,
                                     const Frame &frame) {
  const Frame leaving{std::nullopt, frame.body};
  if (!(record.exits & Fall)) {
    Values state = createIf(record, leaving);
    return leaveWith(state, frame);
  }

  // If one branch always falls through and the other never does, the rest of
  // the block belongs to the first.
  unsigned thenExits = record.regions[0].exits;
  unsigned elseExits = record.regions[1].exits;
  if ((thenExits == Fall || elseExits == Fall) && !(thenExits & elseExits)) {
    auto buildBranch = [&](const RecordBlock &branch) {
      if (branch.exits != Fall)
        return buildBlock(branch, {}, frame);
      bind(record.firstResult,
           buildBlock(branch, {}, {TypeRange(record.resultTypes)}));
      return rest();
    };
    return createIf(
        getOperands(record).front(), frame,
        [&] { return buildBranch(record.regions[0]); },
        [&] { return buildBranch(record.regions[1]); });
  }

  Values all = createIf(record, {TypeRange(record.resultTypes), frame.body});
  ValueRange afterFlag = ValueRange(all).drop_front();
  size_t numResults = record.resultTypes.size();
  bind(record.firstResult, afterFlag.take_front(numResults));
  return createIf(all.front(), frame, rest, [&] {
    return leaveWith(afterFlag.drop_front(numResults), frame);
  });
}

Value KernelBuilder::buildFor(const Record &record) {
  const RecordBlock &block = record.regions[0];
  Values operands = getOperands(record);
  Values inits(llvm::drop_begin(operands, 3));
  Type counter = operands[0].getType();
  if (!counter.isInteger())
    reporter.error() << "the bounds of 'for' must be integers, not " << counter;
  if (!expectTypes(ValueRange(inits).getTypes(), record.resultTypes,
                   "the initial values of 'for'"))
    return {};
  BodyState body{.exits = Continue | Return,
                 .carriedTypes = record.resultTypes,
                 .hasReturnFlag = (record.exits & Return) != 0};
  if (body.hasReturnFlag)
    inits.push_back(createFlag(false));
  auto op = scf::ForOp::create(
      builder, loc, operands[0], operands[1], operands[2], inits,
      [](OpBuilder &, Location, Value, ValueRange) {},
      static_cast<bool>(record.attributes.get(kUnsigned.name)));
  builder.setInsertionPointToStart(op.getBody());
  llvm::append_range(body.idle, op.getRegionIterArgs());

  const Frame frame{std::nullopt, &body};
  auto buildBody = [&] {
    return buildBlock(
        block, op.getBody()->getArguments().drop_back(body.hasReturnFlag),
        frame);
  };
  // After a `return`, the remaining iterations do nothing.
  scf::YieldOp::create(
      builder, record.loc,
      body.hasReturnFlag
          ? createIf(
                body.idle.back(), frame, [&] { return body.idle; }, buildBody)
          : buildBody());
  builder.setInsertionPointAfter(op);
  bind(record.firstResult,
       op.getResults().take_front(record.resultTypes.size()));
  return body.hasReturnFlag ? op.getResults().back() : Value();
}

Value KernelBuilder::buildLoop(const Record &record) {
  const RecordBlock &block = record.regions[0];
  Values inits = getOperands(record);
  BodyState body{.exits = Continue | Break | Return,
                 .carriedTypes = block.argumentTypes,
                 .resultTypes = record.resultTypes,
                 .hasRepeatFlag = true,
                 .hasReturnFlag = (record.exits & Return) != 0,
                 .resultsStart = 1};
  // Results of the carried types take the places of the carried values.
  SmallVector<Type> extraTypes;
  if (!llvm::equal(body.carriedTypes, body.resultTypes)) {
    body.resultsStart += inits.size();
    llvm::append_range(extraTypes, body.resultTypes);
  }
  if (body.hasReturnFlag)
    extraTypes.push_back(builder.getI1Type());
  SmallVector<Type> types(ValueRange(inits).getTypes());
  llvm::append_range(types, extraTypes);

  auto op = scf::WhileOp::create(builder, loc, types, inits);
  Block *after = startRegion(op.getAfter(), types);
  scf::YieldOp::create(builder, loc,
                       after->getArguments().take_front(inits.size()));
  Block *before = startRegion(op.getBefore(), ValueRange(inits).getTypes());
  body.idle = {createFlag(false)};
  llvm::append_range(body.idle, before->getArguments());
  for (Type type : extraTypes)
    body.idle.push_back(createUnused(type));
  Values state =
      buildBlock(block, before->getArguments(), {std::nullopt, &body});
  if (reporter.hasFailed())
    return {};
  scf::ConditionOp::create(builder, record.loc, state.front(),
                           ValueRange(state).drop_front());
  builder.setInsertionPointAfter(op);
  bind(record.firstResult,
       op.getResults().slice(body.resultsStart - 1, record.resultTypes.size()));
  return body.hasReturnFlag ? op.getResults().back() : Value();
}

OperationState KernelBuilder::getTileOpState(const Record &record) {
  return {record.loc, ("tile." + record.format->name).str(),
          getOperands(record), record.resultTypes, record.attributes};
}

// Of each pair of a combiner's arguments, Tile IR's first stands for the
// earlier elements. The dialect's second does.
void KernelBuilder::buildCombiner(const Record &record) {
  OperationState state = getTileOpState(record);
  state.addRegion();
  Operation *op = builder.create(state);
  SmallVector<Type> scalars;
  SmallVector<Type> pairs;
  for (Type input : op->getOperandTypes()) {
    scalars.push_back(getElementTypeOrSelf(input));
    pairs.append(2, scalars.back());
  }
  Values arguments(startRegion(op->getRegion(0), pairs)->getArguments());
  for (size_t first = 0; first < arguments.size(); first += 2)
    std::swap(arguments[first], arguments[first + 1]);
  YieldOp::create(
      builder, record.loc,
      buildBlock(record.regions[0], arguments, {TypeRange(scalars)}));
  builder.setInsertionPointAfter(op);
  bind(record.firstResult, op->getResults());
}

void KernelBuilder::buildPlainOp(const Record &record) {
  OperationState state = getTileOpState(record);
  const Values operands = getOperands(record);
  SmallVector<ValueRange> groups;
  size_t start = 0;
  for (int32_t size : record.operandGroupSizes)
    groups.push_back(
        ValueRange(operands).slice(std::exchange(start, start + size), size));
  PendingOp op{builder, reporter, state, groups};
  ImportFn import = record.format->import;
  bind(record.firstResult, import ? import(op) : op.create());
}

Values KernelBuilder::buildRecords(ArrayRef<Record> records,
                                   const Frame &frame) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (depth > kMaxNesting + 1)
    reporter.error() << "regions nest deeper than the limit of " << kMaxNesting
                     << ", counting one for each early exit before them";
  while (!reporter.hasFailed()) {
    const Record &record = records.consume_front();
    auto rest = [&] { return buildRecords(records, frame); };
    moveTo(record);
    if (record.exits != Fall && !frame.body) {
      reporter.error() << "a combiner can only be left by 'yield'";
      break;
    }
    Value returned;
    switch (record.format->structure) {
    case Structure::None:
      buildPlainOp(record);
      break;
    case Structure::Combiner:
      buildCombiner(record);
      break;
    case Structure::If:
      if (record.exits != Fall)
        return buildExitingIf(record, rest, frame);
      bind(record.firstResult,
           createIf(record, {TypeRange(record.resultTypes)}));
      break;
    case Structure::For:
      returned = buildFor(record);
      break;
    case Structure::Loop:
      returned = buildLoop(record);
      break;
    default:
      return buildTerminator(record, frame);
    }
    if (returned)
      return createIf(
          returned, frame, [&] { return leaveBy(Return, {}, frame); }, rest);
  }
  return {};
}

Values KernelBuilder::buildBlock(const RecordBlock &block, ValueRange arguments,
                                 const Frame &frame) {
  if (!expectTypes(block.argumentTypes, arguments.getTypes(),
                   "the arguments of a region"))
    return {};
  bind(block.firstArgument, arguments);
  return buildRecords(block.records, frame);
}

void tileir::buildKernelBody(const RecordBlock &body, Block &block,
                             Reporter &reporter, bool accumulatesTokens) {
  const BodyState state;
  KernelBuilder(block, reporter, accumulatesTokens)
      .buildBlock(body, block.getArguments(), {std::nullopt, &state});
}
