#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

#define GET_TYPEDEF_CLASSES
#include "TileDialect/Dialect/Tile/TileTypes.cpp.inc"

void TileDialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "TileDialect/Dialect/Tile/TileTypes.cpp.inc"
      >();
}

template <typename Getter>
static auto getFromView(Type view, Getter getter) {
  if (auto partition = dyn_cast<PartitionViewType>(view))
    return getter(partition);
  if (auto strided = dyn_cast<StridedViewType>(view))
    return getter(strided);
  return getter(cast<GatherScatterViewType>(view));
}

ArrayRef<int64_t> TileViewType::getTileShape() const {
  return getFromView(*this, [](auto view) { return view.getTileShape(); });
}

TensorViewType TileViewType::getTensorView() const {
  return getFromView(*this, [](auto view) { return view.getTensorView(); });
}

std::optional<Padding> TileViewType::getPadding() const {
  return getFromView(*this, [](auto view) { return view.getPadding(); });
}

int64_t TileViewType::getTensorAxis(int64_t axis) const {
  if (auto partition = llvm::dyn_cast<PartitionViewType>(*this))
    return partition.getDimMap()[axis];
  if (auto strided = llvm::dyn_cast<StridedViewType>(*this))
    return strided.getDimMap()[axis];
  return axis;
}

int64_t TileViewType::getStep(int64_t axis) const {
  if (auto partition = llvm::dyn_cast<PartitionViewType>(*this))
    return partition.getTileShape()[axis];
  if (auto strided = llvm::dyn_cast<StridedViewType>(*this))
    return strided.getSteps()[axis];
  return 1;
}

int64_t TileViewType::getTileCount(int64_t axis) const {
  int64_t size = getTensorView().getShape()[getTensorAxis(axis)];
  return ShapedType::isDynamic(size)
             ? size
             : llvm::divideCeilSigned(size, getStep(axis));
}

std::optional<int64_t> TileViewType::getSparseAxis() const {
  if (auto gather = llvm::dyn_cast<GatherScatterViewType>(*this))
    return gather.getSparseDim();
  return std::nullopt;
}

bool tile::isScalarOrTile(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    if (!llvm::all_of(tensor.getShape(), [](int64_t side) {
          return side > 0 && llvm::isPowerOf2_64(side);
        }))
      return false;
    type = tensor.getElementType();
  }
  return type.isSignlessIntOrIndexOrFloat() || isa<PointerType>(type);
}

ArrayRef<int64_t> tile::getTileShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

int64_t tile::getElementCount(Type type) {
  return ShapedType::getNumElements(getTileShape(type));
}

Type tile::getTileType(ArrayRef<int64_t> shape, Type element) {
  return shape.empty() ? element : RankedTensorType::get(shape, element);
}

Type tile::withElementType(Type type, Type element) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.clone(element) : element;
}

Type tile::getPointeeTile(Type pointers) {
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(pointers));
  return pointer ? withElementType(pointers, pointer.getPointee()) : pointers;
}

Type tile::getMaskType(Type type) {
  return withElementType(type, IntegerType::get(type.getContext(), 1));
}

unsigned tile::getStorageBits(Type element) {
  if (!element.isIntOrFloat())
    return 64;
  if (element.isInteger(1))
    return 8;
  return element.isTF32() ? 32 : element.getIntOrFloatBitWidth();
}

unsigned tile::getValueBits(Type element) {
  return element.isInteger(1) ? 1 : getStorageBits(element);
}

static ParseResult parseList(AsmParser &parser, SmallVector<int64_t> &list) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    if (succeeded(parser.parseOptionalQuestion())) {
      list.push_back(ShapedType::kDynamic);
      return ParseResult(success());
    }
    return parser.parseInteger(list.emplace_back());
  });
}

static void printList(AsmPrinter &printer, StringRef name,
                      ArrayRef<int64_t> list) {
  printer << ", " << name << "=[";
  llvm::interleaveComma(list, printer, [&](int64_t item) {
    if (ShapedType::isDynamic(item))
      printer << '?';
    else
      printer << item;
  });
  printer << ']';
}

Type TensorViewType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  SmallVector<int64_t> strides;
  Type element;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(element) || parser.parseComma() ||
      parser.parseKeyword("strides") || parser.parseEqual() ||
      parseList(parser, strides) || parser.parseGreater())
    return {};
  return parser.getChecked<TensorViewType>(loc, parser.getContext(), shape,
                                           element, strides);
}

void TensorViewType::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printDimensionList(getShape());
  printer << (getShape().empty() ? "" : "x") << getElementType();
  printList(printer, "strides", getStrides());
  printer << '>';
}

namespace {
/// The syntax that the three kinds of tile view share.
struct ViewSyntax {
  SmallVector<int64_t> tileShape;
  TensorViewType tensorView;
  std::optional<Padding> padding;
  SmallVector<int64_t> dimMap;
  SmallVector<int64_t> steps;
  int64_t sparseDim = 0;

  ParseResult parse(AsmParser &parser, ArrayRef<StringRef> keys) {
    if (parser.parseLess() ||
        parser.parseDimensionList(tileShape, /*allowDynamic=*/false,
                                  /*withTrailingX=*/false) ||
        (!tileShape.empty() && parser.parseComma()) ||
        parser.parseCustomTypeWithFallback(tensorView))
      return failure();
    while (succeeded(parser.parseOptionalComma()))
      if (parseField(parser, keys))
        return failure();
    if (dimMap.empty())
      dimMap = llvm::to_vector(llvm::seq<int64_t>(std::ssize(tileShape)));
    return parser.parseGreater();
  }

  ParseResult parseField(AsmParser &parser, ArrayRef<StringRef> keys) {
    SMLoc loc = parser.getCurrentLocation();
    StringRef key;
    if (parser.parseOptionalKeyword(&key, keys))
      return parser.emitError(loc) << "expected one of " << keys;
    if (parser.parseEqual())
      return failure();
    if (key == "sparse_dim")
      return parser.parseInteger(sparseDim);
    if (key != "padding")
      return parseList(parser, key == "steps" ? steps : dimMap);
    FailureOr<Padding> parsed = FieldParser<Padding>::parse(parser);
    padding = parsed;
    return ParseResult(static_cast<LogicalResult>(parsed));
  }
};
} // namespace

static void printView(AsmPrinter &printer, TileViewType view) {
  printer << '<';
  printer.printDimensionList(view.getTileShape());
  printer << (view.getTileShape().empty() ? "" : ", ");
  view.getTensorView().print(printer);
  if (auto strided = dyn_cast<StridedViewType>(view))
    printList(printer, "steps", strided.getSteps());
  SmallVector<int64_t> dimMap;
  for (int64_t axis : llvm::seq(std::ssize(view.getTileShape())))
    dimMap.push_back(view.getTensorAxis(axis));
  if (!llvm::is_sorted(dimMap))
    printList(printer, "dim_map", dimMap);
  if (std::optional<int64_t> axis = view.getSparseAxis())
    printer << ", sparse_dim=" << *axis;
  if (std::optional<Padding> padding = view.getPadding())
    printer << ", padding=" << stringifyPadding(*padding);
  printer << '>';
}

Type PartitionViewType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  ViewSyntax view;
  if (view.parse(parser, {"dim_map", "padding"}))
    return {};
  return parser.getChecked<PartitionViewType>(loc, parser.getContext(),
                                              view.tileShape, view.tensorView,
                                              view.padding, view.dimMap);
}

Type StridedViewType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  ViewSyntax view;
  if (view.parse(parser, {"steps", "dim_map", "padding"}))
    return {};
  return parser.getChecked<StridedViewType>(
      loc, parser.getContext(), view.tileShape, view.tensorView, view.padding,
      view.dimMap, view.steps);
}

Type GatherScatterViewType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  ViewSyntax view;
  if (view.parse(parser, {"sparse_dim", "padding"}))
    return {};
  return parser.getChecked<GatherScatterViewType>(
      loc, parser.getContext(), view.tileShape, view.tensorView, view.padding,
      view.sparseDim);
}

void PartitionViewType::print(AsmPrinter &printer) const {
  printView(printer, cast<TileViewType>(*this));
}

void StridedViewType::print(AsmPrinter &printer) const {
  printView(printer, cast<TileViewType>(*this));
}

void GatherScatterViewType::print(AsmPrinter &printer) const {
  printView(printer, cast<TileViewType>(*this));
}
