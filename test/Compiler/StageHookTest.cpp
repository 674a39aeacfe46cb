#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Compiler/Registration.h"
#include "TileDialect/Dialect/TileGPU/TileGPU.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A pass that calls a function.
struct Call final : PassWrapper<Call, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Call)
  using Function = std::function<LogicalResult(EntryOp)>;

  explicit Call(Function function) : function(std::move(function)) {}
  void runOnOperation() override {
    if (failed(function(*getOperation().getOps<EntryOp>().begin())))
      signalPassFailure();
  }

  Function function;
};

class StageHookTest : public testing::Test {
protected:
  StageHookTest() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler(
        [this](Diagnostic &message) { errors += message.str(); });
  }

  FailureOr<CompileResult> compileWith(Stage stage,
                                       const Call::Function &function) {
    constexpr StringLiteral kKernel = R"(
      tile.entry @ramp(%out: !tile.ptr<i32>) {
        %ramp = tile.iota : tensor<4096xi32>
        %outs = tile.broadcast %out : !tile.ptr<i32> -> tensor<4096x!tile.ptr<i32>>
        %places = tile.offset %outs, %ramp : tensor<4096x!tile.ptr<i32>>, tensor<4096xi32>
        tile.store_ptr_tko weak %places, %ramp : tensor<4096x!tile.ptr<i32>>
        tile.return
      })";
    const OwningOpRef<ModuleOp> module =
        loadModule({kKernel, "ramp.mlir"}, context);
    auto hook = [&](Stage after, OpPassManager &passes) {
      if (after == stage)
        passes.addPass(std::make_unique<Call>(function));
    };
    return compile(*module, {.afterStage = hook}, OutputKind::PTX);
  }

  MLIRContext context;
  std::string errors;
};
} // namespace

TEST_F(StageHookTest, TheSearchAvoidsWhatAnExtraPassRefuses) {
  int64_t usual = 0, chosen = 0;
  ASSERT_TRUE(succeeded(compileWith(Stage::Lower, [&](EntryOp kernel) {
    usual = tile_gpu::getNumWarps(&kernel.front().front());
    return success();
  })));
  ASSERT_TRUE(
      succeeded(compileWith(Stage::Lower, [&](EntryOp kernel) -> LogicalResult {
        chosen = tile_gpu::getNumWarps(&kernel.front().front());
        return chosen == usual ? kernel.emitError("refused") : success();
      })));
  EXPECT_NE(chosen, usual);
  EXPECT_EQ(errors, "");
}

TEST_F(StageHookTest, APassMayReplaceTheKernel) {
  for (Stage stage : {Stage::Schedule, Stage::Lower}) {
    FailureOr<CompileResult> result = compileWith(stage, [](EntryOp kernel) {
      cast<EntryOp>(OpBuilder(kernel).clone(*kernel)).setName("renamed");
      kernel.erase();
      return success();
    });
    ASSERT_TRUE(succeeded(result)) << errors;
    EXPECT_TRUE(StringRef(result->ptx).contains(".entry renamed("));
  }
}

TEST_F(StageHookTest, InvalidIRIsCaughtAtOnce) {
  EXPECT_TRUE(failed(compileWith(Stage::Optimize, [](EntryOp kernel) {
    kernel.front().getTerminator()->erase();
    return success();
  })));
  EXPECT_TRUE(StringRef(errors).contains("terminator")) << errors;
}
