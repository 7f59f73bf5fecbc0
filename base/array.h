#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/assert.h"
#include "base/heap.h"

namespace cleave::core {

/// Inner loops need no tail: they may read this many bytes past the end of an Array or a Buffer, and write as many past
/// the end of an Array. Such memory is called padded.
inline constexpr std::size_t padding = 64;

/// Padded, uninitialised heap memory.
class Allocation {
 public:
  Allocation() = default;
  explicit Allocation(std::size_t capacity)
      : data_(static_cast<char*>(heap_allocate(capacity + padding))), capacity_(capacity) {}
  Allocation(Allocation&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), capacity_(std::exchange(other.capacity_, 0)) {}
  Allocation& operator=(Allocation&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Allocation() {
    if (data_ != nullptr) heap_free(data_, capacity_ + padding);
  }

  char* data() const { return data_; }
  std::size_t capacity() const { return capacity_; }

 private:
  char* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// A move-only vector of plain values that does not initialise what it grows by.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  explicit Array(std::size_t size) : memory_(size * sizeof(T)), size_(size) {}
  Array(std::size_t size, T value) : Array(size) { std::fill_n(data(), size, value); }
  explicit Array(std::span<const T> values) { append(values); }
  Array(Array&& other) noexcept : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
  Array& operator=(Array&& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Array() = default;

  T* data() { return reinterpret_cast<T*>(memory_.data()); }
  const T* data() const { return reinterpret_cast<const T*>(memory_.data()); }
  T* begin() { return data(); }
  const T* begin() const { return data(); }
  T* end() { return data() + size_; }
  const T* end() const { return data() + size_; }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t capacity_bytes() const { return memory_.capacity(); }

  void reserve(std::size_t size) {
    if (size * sizeof(T) <= memory_.capacity() && memory_.data() != nullptr) return;
    Allocation grown(std::max(size * sizeof(T), memory_.capacity() * 2));
    if (size_ > 0) std::memcpy(grown.data(), memory_.data(), size_ * sizeof(T));
    memory_ = std::move(grown);
  }
  void resize(std::size_t size) {
    reserve(size);
    size_ = size;
  }
  void resize(std::size_t size, T value) {
    const std::size_t kept = std::min(size_, size);
    resize(size);
    std::fill(data() + kept, end(), value);
  }
  void clear() { size_ = 0; }
  /// Grows by `count` elements and returns the first of them.
  T* extend(std::size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T value) { *extend(1) = value; }
  void append(std::span<const T> values) { std::copy(values.begin(), values.end(), extend(values.size())); }

  Allocation release() && {
    size_ = 0;
    return std::move(memory_);
  }

 private:
  Allocation memory_;
  std::size_t size_ = 0;
};

inline std::string_view view_of(const Array<char>& bytes) { return {bytes.data(), bytes.size()}; }

/// 0, 1, 2 and so on.
inline Array<std::uint32_t> first_numbers(std::size_t count) {
  Array<std::uint32_t> numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = static_cast<std::uint32_t>(i);
  return numbers;
}

template <class T>
T load_unaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline constexpr std::size_t cache_line = 64;

/// Starts to load contiguous values into the cache.
template <class Values>
void prefetch(const Values& values) {
  const auto* bytes = reinterpret_cast<const char*>(values.data());
  for (std::size_t at = 0; at < values.size() * sizeof(*values.data()); at += cache_line)
    __builtin_prefetch(bytes + at, 0, 2);
}

/// Copies between padded memory. It may touch up to `padding` bytes past both ends, which spares short copies the
/// branches on their length. Most should have at most `Step` bytes.
template <std::size_t Step = padding>
inline void copy_padded(char* to, const char* from, std::size_t size) {
  static_assert(Step <= padding);
  std::memcpy(to, from, Step);
  if (size <= Step) return;
  if (size <= 2 * Step) {
    std::memcpy(to + Step, from + Step, Step);
  } else {
    std::memcpy(to + Step, from + Step, size - Step);
  }
}

}  // namespace cleave::core
