#pragma once

// Brings in cereal: include it from source files only.

#include "base/message.h"
#include "cleave/archive.h"

#define CLEAVE_SERIALIZE(Type, ...)                               \
  void Type::serialize(Writer& archive) { archive(__VA_ARGS__); } \
  void Type::serialize(Reader& archive) { archive(__VA_ARGS__); }

namespace cleave::core {

void save(Writer& out, const Buffer& buffer);
void load(Reader& in, Buffer& buffer);

/// An aggregate has as many members as it takes initialisers. This counts up to 9.
template <class T>
consteval std::size_t count_members() {
  return std::size_t{1} + (requires { T{{}, {}}; }) + (requires { T{{}, {}, {}}; }) +
         (requires { T{{}, {}, {}, {}}; }) + (requires { T{{}, {}, {}, {}, {}}; }) +
         (requires { T{{}, {}, {}, {}, {}, {}}; }) + (requires { T{{}, {}, {}, {}, {}, {}, {}}; }) +
         (requires { T{{}, {}, {}, {}, {}, {}, {}, {}}; }) + (requires { T{{}, {}, {}, {}, {}, {}, {}, {}, {}}; });
}

template <class T>
concept PlainAggregate = std::is_class_v<T> && std::is_aggregate_v<T> && !requires { std::tuple_size<T>::value; } &&
                         !requires(T& value, Writer& out) { value.serialize(out); };

/// An aggregate without a serialize() of its own travels as all its members, in their order. Stored formats list their
/// members, so that adding one cannot change the format unnoticed.
template <class Archive, PlainAggregate T>
void serialize(Archive& archive, T& value) {
  constexpr std::size_t count = count_members<T>();
  static_assert(count >= 1 && count <= 8, "this type needs a serialize()");
#define CLEAVE_MEMBERS(number, ...)  \
  if constexpr (count == (number)) { \
    auto& [__VA_ARGS__] = value;     \
    archive(__VA_ARGS__);            \
  }
  CLEAVE_MEMBERS(1, a)
  CLEAVE_MEMBERS(2, a, b)
  CLEAVE_MEMBERS(3, a, b, c)
  CLEAVE_MEMBERS(4, a, b, c, d)
  CLEAVE_MEMBERS(5, a, b, c, d, e)
  CLEAVE_MEMBERS(6, a, b, c, d, e, f)
  CLEAVE_MEMBERS(7, a, b, c, d, e, f, g)
  CLEAVE_MEMBERS(8, a, b, c, d, e, f, g, h)
#undef CLEAVE_MEMBERS
}

template <class T>
Message pack(const T& value) {
  Message message;
  Writer(message.head, &message)(value);
  return message;
}

template <class T>
T unpack(const Message& message) {
  T value{};
  Reader reader(message.head, &message);
  reader(value);
  Reader::require(reader.bytes_left() == 0);
  return value;
}

}  // namespace cleave::core
