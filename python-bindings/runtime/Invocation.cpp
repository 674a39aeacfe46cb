#include "Invocation.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <numeric>

using namespace tilert;
using namespace tilert::python;

constexpr int64_t kAlignmentBytes = 16, kSizeDivisor = 16;
/// Above this rank, as in cuTile, no axis is specialised on unasked.
constexpr size_t kMaxSpecializedRank = 5;
constexpr int64_t kNotConstant = -1;

struct Invocation::ArrayFacts {
  ElementType element;
  bool isAligned, overlapsItself;
  /// The earlier owners whose memory it may share, in order.
  std::pmr::vector<int64_t> aliases;
  /// The constant and the divisor of each axis's size, and then of its stride.
  std::pmr::vector<int64_t> axes;

  void addAlias(int64_t owner) {
    if (!std::ranges::binary_search(aliases, owner))
      aliases.insert(std::ranges::lower_bound(aliases, owner), owner);
  }

  /// Keeps what is also true of `other`, which has the same rank.
  void join(const ArrayFacts &other) {
    isAligned &= other.isAligned;
    overlapsItself |= other.overlapsItself;
    for (const int64_t owner : other.aliases)
      addAlias(owner);
    for (size_t index = 0; index < axes.size(); index += 2) {
      if (axes[index] != other.axes[index])
        axes[index] = kNotConstant;
      axes[index + 1] = std::gcd(axes[index + 1], other.axes[index + 1]);
    }
  }
};

void Invocation::addInteger(int64_t value, bool isWide) {
  if (!isWide && !std::in_range<int32_t>(value))
    getParameter().refuse(PyExc_OverflowError,
                          "{} does not fit int32: annotate the parameter with "
                          "ct.ScalarInt64 or ct.IndexedWithInt64",
                          value);
  values.push_back(value);
}

/// Only a constant may pass 64 signed bits. Its digits become facts.
void Invocation::addLongInteger(nb::handle number) {
  if (!modes[added].isConstant)
    getParameter().refuse(PyExc_OverflowError, "{} does not fit int64", number);
  const nb::str text = nb::str("{:#x}.").format(nb::int_(number));
  const std::string_view digits = text.c_str();
  facts.push_back('l');
  facts.insert(facts.end(), digits.begin(), digits.end());
}

void Invocation::addNumber(nb::handle number) {
  const Mode &mode = modes[added];
  if (PyFloat_Check(number.ptr())) {
    const double real = PyFloat_AsDouble(number.ptr());
    facts.insert(facts.end(),
                 {'f', mode.isConstant ? std::bit_cast<int64_t>(real) : 0});
    if (!mode.isConstant)
      values.push_back(std::bit_cast<uint32_t>(static_cast<float>(real)));
  } else {
    int overflow = 0;
    const int64_t integer =
        PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
    facts.insert(facts.end(), {PyBool_Check(number.ptr()) ? 'b' : 'i',
                               mode.isConstant ? integer : 0});
    if (overflow)
      addLongInteger(number);
    if (!mode.isConstant)
      addInteger(integer, mode.isWide);
  }
  if (descriptions)
    descriptions->append(nb::none());
  ++added;
}

/// False only if each axis steps over all that the axes with smaller strides
/// reach.
static bool mayOverlapItself(std::span<const int64_t> sizes,
                             std::span<const int64_t> strides) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    int64_t reach = 0;
    for (size_t other = 0; other < sizes.size(); ++other)
      if (other != axis && sizes[other] > 1 && strides[other] <= strides[axis])
        reach += (sizes[other] - 1) * strides[other];
    if (sizes[axis] > 1 && strides[axis] <= reach)
      return true;
  }
  return false;
}

/// The elements from an array's first to its last, with any gaps.
static uint64_t countSpanned(std::span<const int64_t> sizes,
                             std::span<const int64_t> strides) {
  uint64_t count = 1;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 0)
      return 0;
    count += static_cast<uint64_t>(sizes[axis] - 1) * strides[axis];
  }
  return count;
}

Invocation::ArrayFacts Invocation::passArray(const ArrayRef &array) {
  const Mode &mode = modes[added];
  const auto [code, bits, lanes] = array.element;
  if (lanes != 1 || bits % 8 != 0 || bits == 0)
    getParameter().refuse(PyExc_TypeError, "cannot pass an array of this type");
  const size_t rank = array.shape.size();
  std::pmr::vector<int64_t> strides(rank, 1, &arena);
  if (array.strides)
    std::copy_n(array.strides, rank, strides.begin());
  else
    for (size_t axis = rank; axis > 1; --axis)
      strides[axis - 2] = strides[axis - 1] * array.shape[axis - 1];
  if (std::ranges::any_of(strides, [](int64_t stride) { return stride < 0; }))
    getParameter().refuse(PyExc_ValueError,
                          "a stride is negative: pass a copy of the array");

  const auto address = std::bit_cast<uintptr_t>(array.address);
  ArrayFacts found{array.element, address % kAlignmentBytes == 0,
                   mayOverlapItself(array.shape, strides),
                   std::pmr::vector<int64_t>(&arena),
                   std::pmr::vector<int64_t>(&arena)};
  const uintptr_t end = address + countSpanned(array.shape, strides) * bits / 8;
  for (const Extent &other : extents) {
    if (other.owner == owners)
      break;
    if (std::max(address, other.begin) < std::min(end, other.end))
      found.addAlias(other.owner);
  }
  extents.push_back({address, end, owners});

  const bool specializes = rank <= kMaxSpecializedRank;
  const int64_t strideDivisor =
      std::max<int64_t>(8 * kAlignmentBytes / bits, 1);
  found.axes.reserve(4 * rank);
  const auto addAxis = [&](int64_t axis, int64_t value, int64_t divisor,
                           std::span<const int64_t> staticAxes) {
    const bool isStatic = std::ranges::any_of(staticAxes, [&](int64_t given) {
      return given == axis || given + std::ssize(strides) == axis;
    });
    found.axes.push_back(
        isStatic || (specializes && value == 1) ? value : kNotConstant);
    found.axes.push_back(specializes && value % divisor == 0 ? divisor : 1);
  };
  for (size_t axis = 0; axis < rank; ++axis) {
    addAxis(axis, array.shape[axis], kSizeDivisor, mode.staticSizes);
    addAxis(axis, strides[axis], strideDivisor, mode.staticStrides);
  }

  values.push_back(address);
  for (const int64_t size : array.shape)
    addInteger(size, mode.isWide);
  for (const int64_t stride : strides)
    addInteger(stride, mode.isWide);
  return found;
}

void Invocation::addFacts(char kind, const ArrayFacts &array) {
  const auto &[element, isAligned, overlaps, aliases, axes] = array;
  facts.insert(facts.end(), {kind, element.code, element.bits, isAligned,
                             overlaps, std::ssize(aliases), std::ssize(axes)});
  facts.insert(facts.end(), aliases.begin(), aliases.end());
  facts.insert(facts.end(), axes.begin(), axes.end());
  if (descriptions)
    descriptions->append(nb::make_tuple(
        getName(element), isAligned ? kAlignmentBytes : 1, overlaps,
        std::vector<int64_t>(aliases.begin(), aliases.end()),
        std::vector<int64_t>(axes.begin(), axes.end())));
  ++owners;
  ++added;
}

void Invocation::addArray(const ArrayRef &array) {
  if (array.isReadOnly)
    readOnly.emplace_back(values.size(), added);
  addFacts('a', passArray(array));
}

void Invocation::addList(const nb::tuple &arrays, ArrayImporter &importer) {
  const ParameterRef parameter = getParameter();
  const auto first = std::ssize(values);
  std::optional<ArrayFacts> common;
  for (const nb::handle value : arrays) {
    const ArrayRef array = importArray(importer, value, parameter);
    // The compiler does not tell which arrays of a table a kernel writes.
    if (array.isReadOnly)
      parameter.refuse(PyExc_ValueError, "a list holds a read-only array");
    ArrayFacts found = passArray(array);
    if (!common)
      common.emplace(std::move(found));
    else if (common->element == found.element &&
             common->axes.size() == found.axes.size())
      common->join(found);
    else
      parameter.refuse(PyExc_TypeError,
                       "the arrays of a list differ in type or rank");
  }
  if (!common)
    parameter.refuse(PyExc_ValueError, "an empty list has no type of array");
  tables.emplace_back(first, std::vector(values.begin() + first, values.end()));
  // The table's address is known at the launch.
  values.resize(first + 1);
  values.push_back(arrays.size());
  addFacts('[', *common);
}

void Invocation::launch(const Stream &stream, const LaunchConfig &config,
                        const PyKernel &compiled) {
  if (values.size() != compiled.parameters.size())
    raiseError(PyExc_RuntimeError,
               "`{}` was compiled with {} parameters, where {} were expected",
               kernel, compiled.parameters.size(), values.size());
  for (const auto &[parameter, argument] : readOnly)
    compiled.checkOnlyReads(parameter, argument);
  std::pmr::vector<TileRtArgument> packed(values.size(), &arena);
  for (size_t index = 0; index < values.size(); ++index)
    packed[index] = {&values[index], compiled.parameters[index].bytes};
  const nb::gil_scoped_release unlocked;
  std::vector<Buffer> copies;
  for (auto &[place, rows] : tables) {
    const size_t bytes = rows.size() * sizeof(uint64_t);
    void *const copy = copies.emplace_back(stream, bytes).data();
    stream.copy(copy, rows.data(), bytes);
    // A graph reads them again at each replay.
    stream.retain(std::move(rows));
    values[place] = std::bit_cast<uintptr_t>(copy);
  }
  launchPacked(stream, config, compiled.kernel, packed);
}
