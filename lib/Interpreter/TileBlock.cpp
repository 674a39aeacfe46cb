#include "Interpreter/TileBlock.h"
#include "Interpreter/Semantics.h"

using namespace mlir;
using namespace mlir::tile::interp;

constexpr size_t kMaxCallDepth = 256;
constexpr size_t kMaxCallNotes = 8;

TileBlock::TileBlock(Launch &launch, std::array<uint32_t, 3> id, EntryOp entry,
                     ArrayRef<Elements> arguments)
    : launch(launch), id(id) {
  calls.emplace_back();
  enter(entry.getBody().front(), SmallVector<Elements>(arguments));
}

LogicalResult TileBlock::step() {
  Operation *op = &*frames.back().next++;
  return (*launch.semantics.find(op))(op, *this);
}

LogicalResult TileBlock::resume() {
  state = State::Running;
  while (state == State::Running)
    if (failed(step()))
      return failure();
  return success();
}

LogicalResult TileBlock::runCombiner(Block &body,
                                     SmallVectorImpl<Elements> &values) {
  enter(body, std::move(values));
  const size_t depth = frames.size();
  const Block::iterator yield = body.back().getIterator();
  while (frames.size() != depth || frames.back().next != yield) {
    if (failed(step()))
      return failure();
    if (state != State::Running)
      return fail(pausedOp) << "waits or loops for ever inside a combiner";
  }
  values = getAll(yield->getOperands());
  leave();
  return success();
}

const Elements &TileBlock::get(Value value) const {
  return calls.back().values.at(value);
}

SmallVector<Elements> TileBlock::getAll(ValueRange values) const {
  SmallVector<Elements> all;
  for (const Value value : values)
    all.push_back(get(value));
  return all;
}

void TileBlock::set(Value value, Elements elements) {
  calls.back().values[value] = std::move(elements);
}

void TileBlock::setAll(ValueRange values, SmallVector<Elements> elements) {
  for (size_t i = 0; i < elements.size(); ++i)
    set(values[i], std::move(elements[i]));
}

void TileBlock::passToken(Operation *op) {
  SmallVector<uint64_t> inputs;
  for (const Value operand : op->getOperands())
    if (isa<TokenType>(operand.getType()))
      inputs.push_back(getScalar(operand));
  set(op->getResults().back(), {order.addToken(op, inputs)});
}

void TileBlock::enter(Block &body, SmallVector<Elements> arguments) {
  setAll(body.getArguments(), std::move(arguments));
  frames.push_back({.next = body.begin(),
                    .memoryVersion = launch.memory.getVersion(),
                    .polls = polls});
}

void TileBlock::leave() {
  for (const uint64_t address : frames.back().allocas)
    launch.memory.release(address);
  frames.pop_back();
}

LogicalResult TileBlock::beginCall(Operation *call) {
  if (calls.size() > kMaxCallDepth)
    return fail(call) << "nests calls deeper than the limit of "
                      << kMaxCallDepth;
  calls.push_back({.op = call});
  return success();
}

Operation *TileBlock::endCall() { return calls.pop_back_val().op; }

InFlightDiagnostic TileBlock::fail(Operation *op) const {
  InFlightDiagnostic error = emitError(op->getLoc());
  error << "'" << op->getName() << "' ";
  for (const Call &call :
       llvm::reverse(ArrayRef(calls).drop_front().take_back(kMaxCallNotes)))
    error.attachNote(call.op->getLoc()) << "called from here";
  error.attachNote(op->getLoc())
      << "in tile block (" << id[0] << ", " << id[1] << ", " << id[2] << ")";
  return error;
}

void TileBlock::pause(State reason, Operation *op) {
  state = reason;
  pausedOp = op;
}
