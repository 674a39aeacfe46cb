#include "Conversion/LinalgToTile/Host.h"
#include "Conversion/LinalgToTile/HostValues.h"
#include "Conversion/LinalgToTile/Launch.h"
#include "Conversion/LinalgToTile/Partition.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/Rewrites.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

namespace {
/// A host function that is being written.
struct Function {
  Function(func::FuncOp op, Shapes &shapes)
      : op(op),
        b(ImplicitLocOpBuilder::atBlockEnd(op.getLoc(), op.addEntryBlock())),
        host(shapes, b) {}

  func::FuncOp op;
  ImplicitLocOpBuilder b;
  HostValues host;
};

class SequenceWriter {
public:
  SequenceWriter(func::FuncOp source, Program &program, SymbolTable &symbols,
                 SymbolTable &kernels, ArrayRef<int64_t> mmaSizes)
      : source(source), program(program), symbols(symbols), kernels(kernels),
        mmaSizes(mmaSizes), shapes(program) {}

  LogicalResult run();

private:
  LogicalResult describeArguments();
  Operation *getGlobal(Value tensor);
  Function &getInitializer();
  void require(const Requirement &requirement);
  LogicalResult emitBlock(Block &block);
  LogicalResult emitControlFlow(Operation *op);
  LogicalResult placeStores(Group &group, HostValues &host,
                            DenseMap<Value, Value> &overwritten);
  EntryOp createEntry(Group &group);
  LogicalResult emitLaunch(Group &group);

  func::FuncOp source;
  Program &program;
  SymbolTable &symbols;
  SymbolTable &kernels;
  ArrayRef<int64_t> mmaSizes;
  Shapes shapes;
  std::optional<Storage> storage;
  std::optional<Partition> partition;
  std::optional<Function> main, initializer;
  DenseMap<Value, int64_t> alignments;
  DenseMap<Value, Operation *> globals;
  unsigned kernelCount = 0;
};
} // namespace

LogicalResult SequenceWriter::describeArguments() {
  for (auto [argument, type] : llvm::zip_equal(program.getBody().getArguments(),
                                               source.getArgumentTypes())) {
    auto memref = dyn_cast<MemRefType>(type);
    FailureOr<int64_t> alignment =
        getAlignment(source.getArgAttr(argument.getArgNumber(), kAlignmentAttr),
                     1, argument.getLoc());
    FailureOr<SmallVector<int64_t>> fixed =
        memref ? getStrides(memref, argument.getLoc()) : SmallVector<int64_t>();
    if (failed(alignment) || failed(fixed))
      return failure();
    if (!memref || memref.getLayout().isIdentity())
      continue;
    shapes.setGivenStrides(argument, *fixed);
    alignments[argument] = *alignment;
  }
  return success();
}

/// For a constant, or what the initializer makes of constants.
Operation *SequenceWriter::getGlobal(Value tensor) {
  Operation *&global = globals[tensor];
  if (global)
    return global;
  OpBuilder b(source.getContext());
  auto constant = tensor.getDefiningOp<arith::ConstantOp>();
  Attribute contents =
      constant ? Attribute(constant.getValue()) : b.getUnitAttr();
  if (auto dense = dyn_cast<DenseIntElementsAttr>(contents);
      dense && dense.getElementType().isIndex())
    contents = dense.mapValues(b.getI64Type(),
                               [](const APInt &number) { return number; });
  global = memref::GlobalOp::create(
      b, tensor.getLoc(),
      llvm::formatv("{0}_constant_{1}", source.getName(), globals.size()).str(),
      b.getStringAttr("private"),
      cast<MemRefType>(getHostType(tensor.getType())), contents,
      /*constant=*/constant != nullptr, /*alignment=*/nullptr);
  symbols.insert(global, source->getIterator());
  return global;
}

Function &SequenceWriter::getInitializer() {
  if (initializer)
    return *initializer;
  auto op = func::FuncOp::create(source.getLoc(),
                                 (source.getName() + "_initializer").str(),
                                 main->b.getFunctionType({}, {}));
  op.setPrivate();
  main->op->setAttr("tile.initializer", FlatSymbolRefAttr::get(symbols.insert(
                                            op, source->getIterator())));
  initializer.emplace(op, shapes);
  initializer->b.setInsertionPoint(func::ReturnOp::create(initializer->b));
  initializer->host.findGlobal = main->host.findGlobal;
  return *initializer;
}

void SequenceWriter::require(const Requirement &requirement) {
  main->b.setLoc(requirement.loc);
  cf::AssertOp::create(main->b, main->host.getNumber(requirement.condition),
                       requirement.message);
}

LogicalResult SequenceWriter::placeStores(Group &group, HostValues &host,
                                          DenseMap<Value, Value> &overwritten) {
  for (Expr access : group.kernel.find({Node::Load, Node::Store}))
    if (Type element = getNodeType(access->value.getType());
        getStorageBits(element) < 8)
      return refuse(access->value.getLoc())
             << "this tensor has to be in memory, but its elements of "
             << element << " have no whole bytes";
  for (Expr store : group.kernel.stores) {
    Value tensor = store->value;
    Operation *op = tensor.getDefiningOp();
    if (Value argument = storage->writeBacks.lookup(tensor)) {
      overwritten[tensor] = argument;
      host.values[tensor] = host.getMemory(argument);
    } else if (storage->updates.contains(op)) {
      host.values[tensor] = host.getMemory(
          cast<DestinationStyleOpInterface>(op).getDpsInits()[0]);
    } else if (!group.isConstant || !partition->isReadInCalls(op)) {
      host.allocate(tensor);
    }
  }
  return success();
}

static StringRef getKind(const Kernel &kernel) {
  if (holds(kernel.stores, Node::Attention))
    return "attention";
  if (holds(kernel.stores, Node::Mma))
    return "matmul";
  return holds(kernel.stores, {Node::Reduce, Node::Fold}) ? "reduce" : "map";
}

EntryOp SequenceWriter::createEntry(Group &group) {
  OpBuilder b(source.getContext());
  // Profilers show the name, and PTX takes few characters in one.
  std::string name = llvm::formatv("{0}_{1}_{2}", source.getName(),
                                   getKind(group.kernel), kernelCount++);
  std::ranges::replace_if(
      name, [](char letter) { return !llvm::isAlnum(letter); }, '_');
  auto entry = EntryOp::create(b, group.root->getLoc(), name, TypeRange());
  entry->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  SmallVector<Operation *> hinted{source, group.root};
  llvm::append_range(hinted, group.fused);
  entry.setOptimizationHintsAttr(getKernelHints(hinted));
  b.setInsertionPointToEnd(&entry.front());
  ReturnOp::create(b, entry.getLoc());
  kernels.insert(entry);
  remarkPassed(group.root, kPartitionPass, "kernel",
               llvm::formatv("{0} computes {1} op{2}, and any views before {3}",
                             entry.getName(), group.fused.size() + 1,
                             group.fused.empty() ? "" : "s",
                             group.fused.empty() ? "it" : "them"));
  if (!storage->returned.contains(group.root))
    remarkMissed(group.root, kPartitionPass, "fusion",
                 "the result is stored, since " + group.reason);
  remarkSequential(group.kernel, entry, kPartitionPass);
  return entry;
}

LogicalResult SequenceWriter::emitLaunch(Group &group) {
  auto &[function, b, host] = group.isConstant ? getInitializer() : *main;
  b.setLoc(group.root->getLoc());
  DenseMap<Value, Value> overwritten;
  if (failed(placeStores(group, host, overwritten)))
    return failure();
  Kernel &kernel = group.kernel;
  if (kernel.isEmpty())
    return success();
  rescaleOnline(shapes.graph, kernel);
  mergeLoops(shapes.graph, kernel);
  approximate(shapes.graph, kernel);
  EntryOp entry = createEntry(group);
  Launch launch(shapes.graph, alignments);
  if (failed(
          launch.emit(entry, kernel,
                      chooseTiling(kernel, DenseMap<Expr, int64_t>(), mmaSizes),
                      overwritten)))
    return failure();
  simplify(entry);

  Values operands;
  Value isAligned;
  for (const Launch::Argument &argument : launch.arguments) {
    operands.push_back(
        argument.tensor
            ? host.getAddress(argument.tensor, Index::of(argument.number))
            : host.convert(host.getNumber(argument.number),
                           argument.number->type));
    if (argument.wanted == 1)
      continue;
    Value divides = host.getNumber(shapes.graph.equal(
        shapes.graph.remainder(Index::of(argument.number), argument.wanted),
        0));
    isAligned =
        isAligned ? arith::AndIOp::create(b, isAligned, divides) : divides;
  }
  Value one = host.getIndex(1);
  gpu::KernelDim3 grid{host.getIndex(launch.grid[0]),
                       host.getIndex(launch.grid[1]),
                       host.getIndex(launch.grid[2])};
  auto emitCall = [&](OpBuilder &builder, EntryOp callee) {
    gpu::LaunchFuncOp::create(
        builder, callee.getLoc(),
        SymbolRefAttr::get(SymbolTable::getSymbolName(kernels.getOp()),
                           FlatSymbolRefAttr::get(callee)),
        grid, gpu::KernelDim3{one, one, one}, nullptr, operands);
  };
  if (!isAligned) {
    emitCall(b, entry);
    return success();
  }
  // Only the launch knows whether dynamic rows allow wide accesses.
  EntryOp aligned = entry.clone();
  aligned.setName((entry.getName() + "_aligned").str());
  launch.assumeAligned(aligned);
  kernels.insert(aligned);
  auto branch = scf::IfOp::create(b, isAligned, /*withElseRegion=*/true);
  for (auto [builder, callee] :
       {std::pair(branch.getThenBodyBuilder(), aligned),
        std::pair(branch.getElseBodyBuilder(), entry)})
    emitCall(builder, callee);
  return success();
}

/// Copies an op of `scf`, or a return, with memrefs for its tensors.
LogicalResult SequenceWriter::emitControlFlow(Operation *op) {
  auto &[function, b, host] = *main;
  OperationState state(op->getLoc(), op->getName());
  // What follows a function's results is in its arguments by now.
  ValueRange operands = op->getOperands();
  for (Value operand : isa<func::ReturnOp>(op)
                           ? operands.take_front(function.getNumResults())
                           : operands)
    state.addOperands(host.get(operand));
  state.addTypes(llvm::map_to_vector(op->getResultTypes(), getHostType));
  state.addAttributes(op->getAttrDictionary().getValue());
  for (size_t count = op->getNumRegions(); count > 0; --count)
    state.addRegion();
  Operation *copy = b.create(state);
  host.values.insert_range(
      llvm::map_range(op->getResults(), [&](OpResult result) {
        return std::pair<Value, Value>(
            result, copy->getResult(result.getResultNumber()));
      }));
  OpBuilder::InsertionGuard guard(b);
  for (auto [region, fresh] :
       llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    if (region.empty())
      continue;
    Block *block = b.createBlock(&fresh);
    for (Value argument : region.getArguments())
      host.values[argument] = block->addArgument(
          getHostType(argument.getType()), argument.getLoc());
    const DenseMap<Expr, Value> outer = host.numbers;
    if (failed(emitBlock(region.front())))
      return failure();
    host.numbers = outer;
  }
  return success();
}

LogicalResult SequenceWriter::emitBlock(Block &block) {
  auto &[function, b, host] = *main;
  for (Operation &op : block) {
    for (const Requirement &requirement : shapes.getRequirements(&op))
      require(requirement);
    b.setLoc(op.getLoc());
    if (Group *group = partition->getGroup(&op)) {
      if (failed(emitLaunch(*group)))
        return failure();
    } else if (isa<tensor::EmptyOp>(op) && storage->exposed.contains(&op)) {
      host.allocate(op.getResult(0));
    } else if (program.readBack.contains(&op)) {
      Values operands = llvm::map_to_vector(
          op.getOperands(), [&](Value x) { return host.get(x); });
      host.values[op.getResult(0)] = memref::LoadOp::create(
          b, operands[0], ArrayRef(operands).drop_front());
    } else if (isa<scf::SCFDialect>(op.getDialect()) ||
               isa<func::ReturnOp>(op)) {
      if (failed(emitControlFlow(&op)))
        return failure();
    }
  }
  return success();
}

LogicalResult SequenceWriter::run() {
  if (failed(describeArguments()))
    return failure();
  storage.emplace(program, shapes, source);
  for (auto [contents, argument] : storage->writeBacks) {
    shapes.setStrides(contents, shapes.getStrides(argument));
    if (alignments.contains(argument))
      alignments.try_emplace(contents, int64_t{alignments.at(argument)});
  }
  partition.emplace(program, shapes, *storage);

  OpBuilder b(source);
  auto function = cast<func::FuncOp>(b.cloneWithoutRegions(*source));
  auto getHostTypes = [](TypeRange stated, TypeRange restated) {
    SmallVector<Type> types;
    for (auto [type, signless] : llvm::zip(stated, restated))
      types.push_back(isa<MemRefType>(type) ? type : getHostType(signless));
    return types;
  };
  function.setFunctionType(b.getFunctionType(
      getHostTypes(source.getArgumentTypes(),
                   program.getBody().getArgumentTypes()),
      getHostTypes(source.getResultTypes(),
                   program.getBody().back().getOperandTypes())));
  function->setAttr("tile.sequence", b.getUnitAttr());
  for (unsigned number : program.written)
    function.setArgAttr(number, "tile.written", b.getUnitAttr());
  main.emplace(function, shapes);
  main->host.findGlobal = [this](Value tensor) { return getGlobal(tensor); };
  for (auto [argument, given] : llvm::zip_equal(
           program.getBody().getArguments(), function.getArguments()))
    main->host.values[argument] = given;
  for (const Requirement &requirement : shapes.getPreconditions())
    require(requirement);
  if (failed(emitBlock(program.getBody()))) {
    function.erase();
    return failure();
  }
  symbols.erase(source);
  symbols.insert(function);
  return success();
}

LogicalResult from_linalg::replaceWithSequence(func::FuncOp source,
                                               Program &program,
                                               SymbolTable &symbols,
                                               SymbolTable &kernels,
                                               ArrayRef<int64_t> mmaSizes) {
  return SequenceWriter(source, program, symbols, kernels, mmaSizes).run();
}
