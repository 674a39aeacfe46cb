// Ops that each thread performs on the elements it holds.

#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/Scratch.h"
#include "Conversion/TileGPUToNVVM/KernelEmitter.h"

#include <map>

using namespace mlir;
using namespace mlir::tile_gpu;

static void emitIota(KernelEmitter &b, tile::IotaOp result) {
  Layout layout = b.layoutOf(result);
  Type element = getElementTypeOrSelf(result.getType());
  Value thread =
      b.resize(b.getThreadIndex(layout), element.getIntOrFloatBitWidth());
  // As constants, these tell packHalves which field of a word each one picks.
  bool isKnown = layout.getThreadMap().getOutputMask() == 0;
  b.set(result, llvm::map_to_vector(
                    llvm::seq(layout.reg.getNumInputs()), [&](Bits number) {
                      Value own = b.integer(element, layout.reg(number));
                      return isKnown ? own : b.setBits(thread, own);
                    }));
}

/// With the right source layout, a shape op only renames registers.
static void emitShapeOp(KernelEmitter &b, Operation *op) {
  LinearMap toSource = *getSourceIndexMap(op);
  Layout source = b.layoutOf(op->getOperand(0));
  Layout result = b.layoutOf(op->getResult(0));
  if (result.map(toSource) != source)
    return b.fail(op, "has its operand in another layout than it needs");
  Registers elements = b.get(op->getOperand(0));
  LinearMap indices = result.reg.then(toSource);
  b.set(
      op->getResult(0),
      llvm::map_to_vector(llvm::seq(indices.getNumInputs()), [&](Bits number) {
        return elements[source.reg.getPreimage(indices(number))];
      }));
}

static StringRef getConstraint(Type type) {
  if (type.isInteger(1))
    return "b";
  if (type.isF32() || type.isF64())
    return type.isF32() ? "f" : "d";
  int64_t bytes = getElementBytes(type);
  if (bytes <= 2)
    return "h";
  return bytes == 4 ? "r" : "l";
}

static Registers emitInlinePtx(KernelEmitter &b, tile::InlinePtxOp op,
                               ValueRange operands) {
  // The name of a libdevice function stands for a call of it.
  if (op.getPtx().starts_with("__nv_") && op.getNumResults() == 1) {
    b.call(op.getPtx(), b.registerTypeOf(op.getResult(0)), operands);
    return {std::prev(b.getInsertionPoint())->getResult(0)};
  }
  // Types that PTX has no register for travel as 16 or more bits.
  auto getPassedType = [&](Type type) -> Type {
    if (type.isInteger(1) || type.isF32() || type.isF64())
      return type;
    return b.getIntegerType(std::max<int64_t>(16, 8 * getElementBytes(type)));
  };
  SmallVector<std::string> constraints;
  SmallVector<Type> outputs;
  for (Value result : op.getResults()) {
    outputs.push_back(getPassedType(b.registerTypeOf(result)));
    constraints.push_back(("=&" + getConstraint(outputs.back())).str());
  }
  Registers inputs;
  for (Value operand : operands) {
    Type passed = getPassedType(operand.getType());
    inputs.push_back(
        passed == operand.getType()
            ? operand
            : b.resize(b.toBits(operand), passed.getIntOrFloatBitWidth()));
    constraints.emplace_back(getConstraint(passed));
  }
  if (!op.getPure())
    constraints.emplace_back("~{memory}");

  Type packed = outputs.empty() ? Type() : outputs.front();
  if (outputs.size() > 1)
    packed = LLVM::LLVMStructType::getLiteral(b.getContext(), outputs);
  Value all =
      LLVM::InlineAsmOp::create(
          b, packed, inputs, op.getPtx(), llvm::join(constraints, ","),
          !op.getPure(), false, LLVM::TailCallKind::None, nullptr, nullptr)
          .getRes();
  Registers results;
  for (OpResult result : op.getResults()) {
    Value value =
        outputs.size() == 1
            ? all
            : LLVM::ExtractValueOp::create(b, all, result.getResultNumber());
    Type type = b.registerTypeOf(result);
    results.push_back(value.getType() == type ? value
                                              : b.fromBits(value, type));
  }
  return results;
}

/// `op` on one element of each operand.
static Registers emitScalar(KernelEmitter &b, Operation *op,
                            ValueRange operands) {
  if (auto ptx = dyn_cast<tile::InlinePtxOp>(op))
    return emitInlinePtx(b, ptx, operands);
  Value result = op->getResult(0);
  Type type = b.registerTypeOf(result);
  if (isa<tile::OffsetOp>(op)) {
    Type element = b.getIntegerType(
        8 * getElementBytes(tile::getPointeeTile(result.getType())));
    return {LLVM::GEPOp::create(b, type, element, operands[0],
                                b.resize(operands[1], 64, /*isSigned=*/true))};
  }
  if (isa<tile::PtrToPtrOp, tile::AssumeOp>(op))
    return {operands[0]};
  if (isa<tile::PtrToIntOp>(op))
    return {b.toBits(operands[0])};
  if (isa<tile::IntToPtrOp>(op))
    return {b.fromBits(operands[0], type)};

  OperationState state(b.getLoc(), op->getName());
  state.addOperands(operands);
  for (Value each : op->getResults())
    state.addTypes(b.registerTypeOf(each));
  state.propertiesAttr = op->getPropertiesAsAttribute();
  return b.OpBuilder::create(state)->getResults();
}

void tile_gpu::emitElementwise(KernelEmitter &b, Operation *op) {
  // Tokens have done their work, and a view is read where it is used.
  if (op->getNumResults() == 1 && isMemoryEffectFree(op) &&
      isa<tile::TokenType, tile::TensorViewType, tile::TileViewType>(
          op->getResult(0).getType()))
    return;
  if (!op->hasTrait<OpTrait::Elementwise>() &&
      !isa<tile::AssumeOp, tile::InlinePtxOp>(op))
    return b.refuse(op);
  SmallVector<Value> values(op->getOperands());
  llvm::append_range(values, op->getResults());
  Layout layout = values.empty() ? getLayout(b.getI1Type(), b.role.numWarps)
                                 : b.layoutOf(values.back());
  if (llvm::any_of(values,
                   [&](Value value) { return b.layoutOf(value) != layout; }))
    return b.fail(op, "has operands and results in different layouts");

  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return b.get(operand); });
  bool hasEffects = isa<tile::InlinePtxOp>(op) && !isMemoryEffectFree(op);
  Value isOwner = hasEffects ? b.isOwner(layout) : nullptr;
  // After a broadcast, many registers have the same operands.
  std::map<SmallVector<void *, 3>, Registers> emitted;
  SmallVector<Registers> results(op->getNumResults());
  auto repeats = op->getAttrOfType<IntegerAttr>(kRepeatsAttr);
  Bits same = repeats
                  ? layout.reg.getPreimage(repeats.getValue().getLimitedValue())
                  : 0;
  for (Bits number : llvm::seq(layout.reg.getNumInputs())) {
    Registers elements = llvm::map_to_vector(
        operands, [&](const Registers &tile) { return tile[number & ~same]; });
    auto emit = [&] { return emitScalar(b, op, elements); };
    auto [known, isNew] = emitted.try_emplace(llvm::map_to_vector<3>(
        elements, [](Value value) { return value.getAsOpaquePointer(); }));
    if (isOwner)
      known->second = b.choose(isOwner, emit, [&] {
        return llvm::map_to_vector(op->getResults(), [&](Value result) {
          return b.zero(b.registerTypeOf(result));
        });
      });
    else if (isNew || hasEffects)
      known->second = emit();
    for (auto [tile, element] : llvm::zip(results, known->second))
      tile.push_back(element);
  }
  for (auto [result, tile] : llvm::zip(op->getResults(), results)) {
    if (sharesResult(op)) {
      tile = exchange(b, op, tile, layout, layout);
      b.barrier();
    }
    b.set(result, tile);
  }
}

static void emitConstant(KernelEmitter &b, arith::ConstantOp op) {
  TypedAttr value = op.getValue();
  if (auto splat = dyn_cast<SplatElementsAttr>(value))
    value = splat.getSplatValue<TypedAttr>();
  if (!value.getType().isIntOrFloat())
    return b.refuse(op);
  b.set(op, Registers(b.layoutOf(op).getNumRegisters(), b.constant(value)));
}

/// ptxas sees through any move, but does not know that a vote gives all ones.
static void emitOpaque(KernelEmitter &b, OpaqueOp op) {
  Registers elements = b.get(op.getSource());
  Type element = elements.front().getType();
  if (!element.isIntOrFloat() || element.getIntOrFloatBitWidth() < 8 ||
      std::ssize(elements) * getElementBytes(element) < 4)
    return b.set(op, elements);
  Value ones = NVVM::VoteSyncOp::create(b, b.getI32Type(), b.i32(-1),
                                        b.integer(b.getI1Type(), 1),
                                        NVVM::VoteSyncKind::ballot);
  Registers words = b.packWords(elements);
  for (Value &word : words)
    word = b.bitAnd(word, ones);
  b.set(op, b.unpackWords(words, element));
}

static void emitGetGlobal(KernelEmitter &b, tile::GetGlobalOp op) {
  b.set(op,
        {LLVM::AddressOfOp::create(b, b.registerTypeOf(op), op.getNameAttr())});
}

void tile_gpu::addElementPatterns(EmitPatterns &patterns) {
  patterns.add(emitConstant)
      .add(emitIota)
      .add(emitOpaque)
      .add(emitGetGlobal)
      .addForEach<tile::BroadcastOp, tile::ReshapeOp, tile::PermuteOp>(
          emitShapeOp);
}
