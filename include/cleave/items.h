#pragma once

// Users' values in bulk, as the runtime moves them without knowing their type. Nothing here is meant to be named by
// users. A type travels as its bytes if it is trivially copyable, and otherwise by its serialize().

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cleave/frame.h"
#include "cleave/rows.h"
#include "cleave/type.h"
#include "cleave/user_code.h"

namespace cleave::core {

void* allocate_items(std::size_t bytes);
void free_items(void* data, std::size_t bytes) noexcept;

/// Serves huge pages, and reuses what frames have freed.
template <class T>
struct ItemAllocator {
  using value_type = T;

  ItemAllocator() = default;
  template <class Other>
  explicit ItemAllocator(const ItemAllocator<Other>& /*other*/) {}
  static T* allocate(std::size_t count) {
    static_assert(alignof(T) <= alignof(std::max_align_t));
    return static_cast<T*>(allocate_items(count * sizeof(T)));
  }
  static void deallocate(T* data, std::size_t count) noexcept { free_items(data, count * sizeof(T)); }
  bool operator==(const ItemAllocator&) const = default;
};

template <class T>
using Vector = std::vector<T, ItemAllocator<T>>;

using Places = std::span<const std::uint32_t>;

template <class T, class At>
std::string save_items(std::size_t count, At item_at) {
  std::string bytes(std::is_trivially_copyable_v<T> ? count * sizeof(T) : 0, 0);
  if constexpr (std::is_trivially_copyable_v<T>) {
    char* out = bytes.data();
    for (std::size_t i = 0; i < count; ++i) {
      const T& item = item_at(i);
      std::memcpy(out + i * sizeof(T), &item, sizeof(T));
    }
  } else {
    Writer writer(bytes);
    for (std::size_t i = 0; i < count; ++i) writer(item_at(i));
  }
  return bytes;
}

template <class T, class Accept>
void load_items(std::string_view bytes, std::size_t count, Accept accept) {
  Reader reader(bytes);
  Reader::require(!std::is_trivially_copyable_v<T> || bytes.size() == count * sizeof(T));
  for (std::size_t i = 0; i < count; ++i) {
    T item{};
    if constexpr (std::is_trivially_copyable_v<T>) {
      std::memcpy(static_cast<void*>(&item), bytes.data() + i * sizeof(T), sizeof(T));
    } else {
      reader(item);
    }
    accept(i, std::move(item));
  }
}

class Items {
 public:
  virtual void resize(std::size_t count) = 0;
  virtual std::string save(Places places) const = 0;
  virtual void load(std::string_view bytes, Places places) = 0;
  /// The bytes of the items themselves, without the memory that they point to.
  virtual std::size_t memory() const = 0;

 protected:
  ~Items() = default;
};

template <class T>
struct ItemsOf final : Items {
  void resize(std::size_t count) override { all.resize(count); }
  std::string save(Places places) const override {
    return save_items<T>(places.size(), [&](std::size_t i) -> const T& { return all[places[i]]; });
  }
  void load(std::string_view bytes, Places places) override {
    load_items<T>(bytes, places.size(), [&](std::size_t i, T&& item) { all[places[i]] = std::move(item); });
  }
  std::size_t memory() const override { return all.size() * sizeof(T); }

  std::conditional_t<std::is_same_v<T, bool>, std::deque<bool>, Vector<T>> all;
};

/// Stands in for an optional type that a program does not define.
struct Nothing {};

/// The type of the column that holds a number, a text, or an optional one of those.
template <class T>
constexpr Type column_type() {
  if constexpr (requires { std::declval<T>().has_value(); }) {
    return column_type<typename T::value_type>();
  } else {
    static_assert(std::is_arithmetic_v<T> || std::is_convertible_v<T, std::string_view>,
                  "this type needs outputs() and write()");
    return std::is_same_v<T, bool>       ? Type::boolean
           : std::is_integral_v<T>       ? Type::integer
           : std::is_floating_point_v<T> ? Type::floating
                                         : Type::text;
  }
}

template <class T>
void add_cell(NewColumns& columns, std::size_t column, const T& value) {
  if constexpr (requires { value.has_value(); }) {
    value ? add_cell(columns, column, *value) : columns.add_null(column);
  } else if constexpr (std::is_integral_v<T>) {
    columns.add_integer(column, static_cast<std::int64_t>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    columns.add_float(column, value);
  } else {
    columns.add_text(column, value);
  }
}

/// The columns that `code` gives its values, or else one called "value".
template <class T, class Code>
std::vector<Column> columns_for(const Code& code) {
  if constexpr (requires { code.outputs(); }) {
    return code.outputs();
  } else {
    return {{"value", column_type<T>()}};
  }
}

template <class T, class Code>
void write_row(const Code& code, const T& value, NewColumns& columns) {
  if constexpr (requires { code.outputs(); }) {
    code.write(value, columns);
  } else {
    add_cell(columns, 0, value);
  }
}

}  // namespace cleave::core
