#include "Conversion/TileGPUToNVVM/ThreadBuilder.h"

#include <map>

using namespace mlir;
using namespace mlir::tile_gpu;

ThreadBuilder::ThreadBuilder(LLVM::LLVMFuncOp function, SymbolTable &symbols)
    : ImplicitLocOpBuilder(function.getLoc(), function.getContext()),
      function(function), symbols(symbols) {
  setInsertionPointToEnd(&function.front());
}

Value ThreadBuilder::constant(TypedAttr value) {
  Value &cached = constants[value];
  if (!cached) {
    OpBuilder start = OpBuilder::atBlockBegin(&function.front());
    Location loc = function.getLoc();
    if (isa<IntegerAttr>(value))
      cached = LLVM::ConstantOp::create(start, loc, value);
    else
      cached = arith::ConstantOp::create(start, loc, value);
  }
  return cached;
}

Value ThreadBuilder::integer(Type type, int64_t value) {
  return constant(getIntegerAttr(
      type, APInt(64, value).trunc(type.getIntOrFloatBitWidth())));
}

Value ThreadBuilder::variable(Type type) {
  Value one = i32(1);
  InsertionGuard guard(*this);
  setInsertionPointAfterValue(one);
  return LLVM::AllocaOp::create(*this, pointerType(), type, one, 8);
}

LLVM::GlobalOp ThreadBuilder::makeGlobal(StringRef name, int64_t bytes,
                                         unsigned alignment, Attribute value) {
  OpBuilder detached(getContext());
  auto global = LLVM::GlobalOp::create(
      detached, getLoc(), LLVM::LLVMArrayType::get(getI8Type(), bytes),
      /*isConstant=*/value != nullptr, LLVM::Linkage::Internal, name,
      value ? value : getAttr<LLVM::ZeroAttr>(), alignment, kGlobalSpace);
  symbols.insert(global, function->getIterator());
  return global;
}

Value ThreadBuilder::tryLock(Value flag) {
  return LLVM::AtomicRMWOp::create(*this, LLVM::AtomicBinOp::xchg, flag, i32(1),
                                   LLVM::AtomicOrdering::monotonic, "device");
}

void ThreadBuilder::unlock(Value flag) {
  LLVM::StoreOp::create(*this, i32(0), flag, 4, false, false, false,
                        LLVM::AtomicOrdering::release, "device");
}

Value ThreadBuilder::string(const Twine &text) {
  StringAttr value = getStringAttr(text.str() + '\0');
  LLVM::GlobalOp &global = strings[value];
  if (!global)
    global =
        makeGlobal("tile_text", static_cast<int64_t>(value.size()), 1, value);
  return toGeneric(LLVM::AddressOfOp::create(*this, global));
}

void ThreadBuilder::call(StringRef name, Type result, ValueRange arguments) {
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    OpBuilder detached(getContext());
    callee = LLVM::LLVMFuncOp::create(
        detached, getLoc(), name,
        LLVM::LLVMFunctionType::get(result,
                                    llvm::to_vector(arguments.getTypes())));
    symbols.insert(callee, function->getIterator());
  }
  LLVM::CallOp::create(*this, callee, arguments);
}

Value ThreadBuilder::setBits(Value a, Value b) {
  auto op = LLVM::OrOp::create(*this, a, b);
  op.setIsDisjoint(true);
  return op;
}

Value ThreadBuilder::both(Value a, Value b) {
  if (a && b)
    return bitAnd(a, b);
  return a ? a : b;
}

Value ThreadBuilder::resize(Value value, unsigned width, bool isSigned) {
  unsigned from = value.getType().getIntOrFloatBitWidth();
  Type type = getIntegerType(width);
  if (from == width)
    return value;
  if (from > width)
    return LLVM::TruncOp::create(*this, type, value);
  if (isSigned)
    return LLVM::SExtOp::create(*this, type, value);
  return LLVM::ZExtOp::create(*this, type, value);
}

Value ThreadBuilder::apply(const LinearMap &map, Value input) {
  // Input bits that move by the same distance move together.
  std::map<int, Bits> masks;
  for (auto [position, base] : llvm::enumerate(map.bases))
    for (Bits bit : splitBits(base))
      masks[llvm::countr_zero(bit) - static_cast<int>(position)] |= Bits{1}
                                                                    << position;

  Value result;
  Bits used = 0;
  for (auto [distance, mask] : masks) {
    Value part = bitAnd(input, i32(mask));
    if (distance > 0)
      part = LLVM::ShlOp::create(*this, part, i32(distance));
    else if (distance < 0)
      part = LLVM::LShrOp::create(*this, part, i32(-distance));
    Bits moved = distance > 0 ? mask << distance : mask >> -distance;
    if (result)
      part = used & moved ? bitXor(result, part) : setBits(result, part);
    result = part;
    used |= moved;
  }
  return result ? result : i32(0);
}

Value ThreadBuilder::addBytes(Value pointer, Value bytes) {
  return LLVM::GEPOp::create(*this, pointer.getType(), getI8Type(), pointer,
                             bytes, LLVM::GEPNoWrapFlags::inbounds);
}

Value ThreadBuilder::addBytes(Value pointer, int64_t bytes) {
  return bytes == 0 ? pointer : addBytes(pointer, i32(bytes));
}

Value ThreadBuilder::toGeneric(Value pointer) {
  return LLVM::AddrSpaceCastOp::create(*this, pointerType(), pointer);
}

void ThreadBuilder::when(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
}

void ThreadBuilder::byOneLane(Value condition, function_ref<void()> body) {
  when(condition, [&] {
    when(NVVM::ElectSyncOp::create(*this, getI1Type(), nullptr), body);
  });
}

Registers ThreadBuilder::choose(Value condition,
                                function_ref<Registers()> whenTrue,
                                function_ref<Registers()> whenFalse) {
  auto yield = [&](function_ref<Registers()> body) {
    return [this, body](OpBuilder &, Location) {
      scf::YieldOp::create(*this, body());
    };
  };
  return scf::IfOp::create(*this, condition, yield(whenTrue), yield(whenFalse))
      .getResults();
}

Value ThreadBuilder::repeat(
    Value start, function_ref<std::pair<Value, Value>(Value)> attempt) {
  auto before = [&](OpBuilder &, Location, ValueRange carried) {
    auto [again, next] = attempt(carried[0]);
    scf::ConditionOp::create(*this, again, next);
  };
  auto after = [&](OpBuilder &, Location, ValueRange carried) {
    scf::YieldOp::create(*this, carried);
  };
  return scf::WhileOp::create(*this, start.getType(), start, before, after)
      .getResult(0);
}

Type ThreadBuilder::getRegisterType(Type element) {
  return isa<tile::PointerType>(element) ? pointerType(kGlobalSpace) : element;
}

Value ThreadBuilder::toBits(Value element) {
  Type type = element.getType();
  if (isa<LLVM::LLVMPointerType>(type))
    return LLVM::PtrToIntOp::create(*this, getI64Type(), element);
  if (isa<FloatType>(type))
    element = tile::BitcastOp::create(
        *this, getIntegerType(tile::getStorageBits(type)), element);
  return resize(element, 8 * getElementBytes(type));
}

Value ThreadBuilder::fromBits(Value bits, Type type) {
  if (isa<LLVM::LLVMPointerType>(type))
    return LLVM::IntToPtrOp::create(*this, type, bits);
  if (type.isInteger(1))
    return compare(LLVM::ICmpPredicate::ne, bits, zero(bits.getType()));
  bits = resize(bits, tile::getStorageBits(type));
  return bits.getType() == type ? bits
                                : tile::BitcastOp::create(*this, type, bits);
}

/// Vectors of halves keep their type, so that LLVM can convert them in pairs.
static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

static Value makeVector(ThreadBuilder &b, ArrayRef<Value> elements) {
  if (elements.size() == 1)
    return elements[0];
  Value vector = LLVM::PoisonOp::create(
      b, VectorType::get(std::ssize(elements), elements[0].getType()));
  for (auto [position, element] : llvm::enumerate(elements))
    vector = LLVM::InsertElementOp::create(b, vector, element,
                                           b.i32(static_cast<int>(position)));
  return vector;
}

/// `value` reinterpreted as `count` elements of `type`.
static Registers splitAs(ThreadBuilder &b, Value value, Type type,
                         int64_t count) {
  if (count == 1)
    return {b.createOrFold<LLVM::BitcastOp>(type, value)};
  value = b.createOrFold<LLVM::BitcastOp>(VectorType::get(count, type), value);
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t position) -> Value {
    return LLVM::ExtractElementOp::create(b, value, b.i32(position));
  });
}

static Value joinElements(ThreadBuilder &b, ArrayRef<Value> elements) {
  return makeVector(b, llvm::map_to_vector(elements, [&](Value element) {
                      return isHalf(element.getType()) ? element
                                                       : b.toBits(element);
                    }));
}

static Registers splitElements(ThreadBuilder &b, Value value, int64_t bytes,
                               Type type) {
  int64_t elementBytes = getElementBytes(type);
  if (isHalf(type))
    return splitAs(b, value, type, bytes / elementBytes);
  return llvm::map_to_vector(
      splitAs(b, value, b.getIntegerType(8 * elementBytes),
              bytes / elementBytes),
      [&](Value bits) { return b.fromBits(bits, type); });
}

Registers ThreadBuilder::packWords(ArrayRef<Value> elements) {
  int64_t bytes = getElementBytes(elements[0].getType());
  size_t step = std::max<int64_t>(4 / bytes, 1);
  Registers words;
  for (; !elements.empty(); elements = elements.drop_front(step))
    words.append(splitAs(*this, joinElements(*this, elements.take_front(step)),
                         getI32Type(), std::max<int64_t>(bytes / 4, 1)));
  return words;
}

Registers ThreadBuilder::unpackWords(ArrayRef<Value> words, Type type) {
  int64_t bytes = std::max<int64_t>(getElementBytes(type), 4);
  Registers elements;
  for (; !words.empty(); words = words.drop_front(bytes / 4))
    elements.append(splitElements(
        *this, makeVector(*this, words.take_front(bytes / 4)), bytes, type));
  return elements;
}

Type ThreadBuilder::getPackedType(int64_t bytes) {
  if (bytes <= 4)
    return getIntegerType(8 * bytes);
  return VectorType::get(bytes / 4, getI32Type());
}

Value ThreadBuilder::pack(ArrayRef<Value> elements) {
  int64_t bytes = std::ssize(elements) * getElementBytes(elements[0].getType());
  if (bytes >= 4)
    return makeVector(*this, packWords(elements));
  return createOrFold<LLVM::BitcastOp>(getPackedType(bytes),
                                       joinElements(*this, elements));
}

Registers ThreadBuilder::unpack(Value packed, Type type) {
  if (auto vector = dyn_cast<VectorType>(packed.getType()))
    return unpackWords(
        splitAs(*this, packed, getI32Type(), vector.getNumElements()), type);
  return splitElements(*this, packed, getElementBytes(packed.getType()), type);
}

Value ThreadBuilder::permuteBytes(Value low, Value high, Value selector) {
  return LLVM::CallIntrinsicOp::create(*this, getI32Type(),
                                       getStringAttr("llvm.nvvm.prmt"),
                                       ValueRange{low, high, selector})
      .getResult(0);
}

Value ThreadBuilder::shuffle(Value element, NVVM::ShflKind kind, Value lane) {
  Type type = element.getType();
  int64_t bytes = getElementBytes(type);
  Registers words =
      bytes < 4 ? Registers{resize(toBits(element), 32)} : packWords(element);
  for (Value &word : words)
    word = NVVM::ShflOp::create(*this, getI32Type(), i32(-1), word, lane,
                                i32(tile::kWarpSize - 1), kind, UnitAttr());
  return bytes < 4 ? fromBits(resize(words[0], 8 * bytes), type)
                   : unpackWords(words, type)[0];
}

void ThreadBuilder::fenceSharedForAsync() {
  NVVM::FenceProxyOp::create(
      *this, NVVM::ProxyKind::async_shared,
      getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
}
