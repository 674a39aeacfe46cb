// How the compiler's records for the runtime are stored. A number is a
// little-endian i64, and a list or a string is a count followed by its elements
// or bytes. The first number is the version.
//
// A record states the order of its fields once, for both directions, in a
// function `transferFields(coder, record)`.

#ifndef TILE_RUNTIME_ENCODING_H
#define TILE_RUNTIME_ENCODING_H

#include "Runtime/Errors.h"

#include <bit>
#include <cstring>

namespace tilert {

static_assert(std::endian::native == std::endian::little);

class Writer {
public:
  /// Appends to `bytes`.
  Writer(std::string &bytes, int64_t version) : version(version), bytes(bytes) {
    transfer(version);
  }
  template <typename... Values>
  void operator()(Values &...values) {
    (transfer(values), ...);
  }

  const int64_t version;

private:
  template <typename T>
  void transfer(T &value) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      put(std::ssize(value));
      bytes += value;
    } else if constexpr (std::ranges::range<T>) {
      put(std::ssize(value));
      for (auto &element : value)
        transfer(element);
    } else if constexpr (std::is_class_v<T>) {
      transferFields(*this, value);
    } else {
      put(value);
    }
  }
  void put(int64_t number) {
    bytes.append(reinterpret_cast<const char *>(&number), sizeof(number));
  }

  std::string &bytes;
};

class Reader {
public:
  /// Throws unless the version is from `oldest` to `newest`. Errors call the
  /// record `what`.
  Reader(std::string_view bytes, const char *what, int64_t oldest,
         int64_t newest)
      : rest(bytes), what(what), version(takeNumber()) {
    if (version < oldest || version > newest)
      fail(TILE_RT_INVALID_CUBIN, "the cubin's ", what, " has version ",
           version, ", and this runtime reads versions ", oldest, " to ",
           newest, ". Use the runtime that came with the compiler");
  }
  template <typename... Values>
  void operator()(Values &...values) {
    (transfer(values), ...);
  }
  [[noreturn]] void failDamaged(const char *fault) const {
    fail(TILE_RT_INVALID_CUBIN, "the cubin's ", what, " is damaged: ", fault,
         ". Compile the kernel again");
  }

  std::string_view rest;
  const char *const what;
  const int64_t version;

private:
  template <typename T>
  void transfer(T &value) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      value = take(takeNumber());
    } else if constexpr (std::ranges::range<T>) {
      // It grows as it is read, so that a false count allocates nothing.
      for (uint64_t count = takeNumber(); count > 0; --count)
        transfer(value.emplace_back());
    } else if constexpr (std::is_class_v<T>) {
      transferFields(*this, value);
    } else {
      value = takeNumber();
    }
  }
  std::string_view take(uint64_t count) {
    if (count > rest.size())
      failDamaged("it ends early");
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
  int64_t takeNumber() {
    int64_t number = 0;
    std::memcpy(&number, take(sizeof(number)).data(), sizeof(number));
    return number;
  }
};

} // namespace tilert

#endif // TILE_RUNTIME_ENCODING_H
