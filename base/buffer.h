#pragma once

#include <vector>

#include "base/array.h"
#include "base/budget.h"

namespace cleave::core {

/// Immutable, reference-counted, padded bytes. A slice keeps its parent alive. Safe to share between threads.
class Buffer {
 public:
  Buffer() = default;
  template <class T>
  explicit Buffer(Array<T>&& array) : size_(array.size() * sizeof(T)) {
    adopt(std::move(array).release());
  }
  template <class Range>
  static Buffer copy_of(const Range& values) {
    using T = std::remove_cvref_t<decltype(*values.data())>;
    return Buffer(Array<T>(std::span<const T>(values.data(), values.size())));
  }

  const char* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::string_view view() const { return {data_, size_}; }
  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data_), size_ / sizeof(T)};
  }
  Buffer slice(std::size_t offset, std::size_t size) const;
  /// Null if another Buffer has the same memory. Otherwise no one would notice a change.
  char* unshared_data() { return owner_.use_count() == 1 ? const_cast<char*>(data_) : nullptr; }

  /// Counts the memory against `budget` until it is freed, once however often it is shared. Throws if it does not fit.
  void charge(const std::shared_ptr<Budget>& budget) const;

 private:
  struct Owner;
  void adopt(Allocation memory);

  std::shared_ptr<Owner> owner_;
  const char* data_ = nullptr;
  std::size_t size_ = 0;
};

/// The unit that nodes store and fetch. Its buffers are called sections. A frame's block has one chunk of each column.
using Block = std::vector<Buffer>;

std::uint64_t bytes_of(std::span<const Buffer> buffers);

}  // namespace cleave::core
