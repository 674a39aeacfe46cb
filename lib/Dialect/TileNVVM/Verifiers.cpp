// The operand rules of the PTX ISA's "wgmma.mma_async" and "tensormap.replace".

#include "Dialect/TileNVVM/TileNVVM.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile_nvvm;

bool tile_nvvm::isNVVMLevel(Operation *op) {
  return isa_and_present<LLVM::LLVMDialect, NVVM::NVVMDialect, TileNVVMDialect>(
      op->getDialect());
}

int64_t tile_nvvm::getWgmmaK(MmaType operand) {
  if (operand == MmaType::TF32)
    return 8;
  return operand == MmaType::F16 || operand == MmaType::BF16 ? 16 : 32;
}

static bool multiplies(MmaType a, MmaType b, MmaType acc) {
  switch (a) {
  case MmaType::F16:
    return b == a && (acc == MmaType::F16 || acc == MmaType::F32);
  case MmaType::BF16:
  case MmaType::TF32:
    return b == a && acc == MmaType::F32;
  case MmaType::E4M3:
  case MmaType::E5M2:
    return (b == MmaType::E4M3 || b == MmaType::E5M2) &&
           (acc == MmaType::F16 || acc == MmaType::F32);
  case MmaType::S8:
  case MmaType::U8:
    return (b == MmaType::S8 || b == MmaType::U8) && acc == MmaType::S32;
  default:
    return false;
  }
}

LogicalResult WgmmaOp::verify() {
  if (!multiplies(getAType(), getBType(), getAccType()))
    return emitOpError() << "cannot multiply " << stringifyEnum(getAType())
                         << " by " << stringifyEnum(getBType()) << " into "
                         << stringifyEnum(getAccType());

  const uint32_t n = getN();
  if (n == 0 || n > 256 || n % 8 != 0)
    return emitOpError() << "n is " << n
                         << ", not a multiple of 8 from 8 to 256";
  if (getAccType() == MmaType::S32 && n > 32 && n % 16 != 0)
    return emitOpError() << "n is " << n
                         << ", but above 32 integers need a multiple of 16";

  auto isI32 = [](Type type) { return type.isInteger(32); };
  const bool aInRegisters =
      getA().size() == 4 && llvm::all_of(getA().getTypes(), isI32);
  if (!aInRegisters && (getA().size() != 1 || isI32(getA()[0].getType())))
    return emitOpError("a must be one i64 descriptor or four i32 registers");

  const uint32_t registers = getAccType() == MmaType::F16 ? n / 4 : n / 2;
  const bool wantsI32 = getAccType() != MmaType::F32;
  if (getAcc().size() != registers ||
      llvm::any_of(getAcc().getTypes(),
                   [&](Type type) { return isI32(type) != wantsI32; }))
    return emitOpError() << "the accumulator must be " << registers
                         << (wantsI32 ? " i32" : " f32") << " registers";

  if ((getAMnMajor() || getBMnMajor()) && getWgmmaK(getAType()) != 16)
    return emitOpError() << "operands of type " << stringifyEnum(getAType())
                         << " must be K-major";
  if (getAMnMajor() && aInRegisters)
    return emitOpError("a in registers has no major order");
  if (getSaturating() && getAccType() != MmaType::S32)
    return emitOpError("only an s32 accumulator can saturate");
  return success();
}

/// The greatest value of a field that must be a constant.
static std::optional<uint64_t> getConstantLimit(TensorMapField field) {
  switch (field) {
  case TensorMapField::ElementType:
    return 15;
  case TensorMapField::InterleaveLayout:
    return 2;
  case TensorMapField::SwizzleMode:
    return 3;
  case TensorMapField::FillMode:
    return 1;
  default:
    return std::nullopt;
  }
}

LogicalResult TensorMapReplaceOp::verify() {
  using enum TensorMapField;
  const TensorMapField field = getField();
  auto error = [&] {
    return emitOpError() << "field " << stringifyEnum(field) << " ";
  };

  const bool perAxis = llvm::is_contained(
      {BoxDim, GlobalDim, GlobalStride, ElementStride}, field);
  if (perAxis ? getOrdinal().value_or(-1) > 4 : getOrdinal().has_value())
    return error() << (perAxis ? "needs an ordinal from 0 to 4"
                               : "takes no ordinal");

  const unsigned bits =
      field == GlobalAddress || field == GlobalStride ? 64 : 32;
  if (!getValue().getType().isInteger(bits))
    return error() << "needs an i" << bits << " value";

  APInt value;
  if (std::optional<uint64_t> limit = getConstantLimit(field))
    if (!matchPattern(getValue(), m_ConstantInt(&value)) || value.ugt(*limit))
      return error() << "needs a constant from 0 to " << *limit;
  return success();
}
