#pragma once

// Brings in cereal: include it from source files only.

#include "base/message.h"
#include "cleave/archive.h"

#define CLEAVE_SERIALIZE(Type, ...)                               \
  void Type::serialize(Writer& archive) { archive(__VA_ARGS__); } \
  void Type::serialize(Reader& archive) { archive(__VA_ARGS__); }

namespace cleave::core {

inline void save(Writer& out, const Buffer& buffer) {
  out(static_cast<std::uint32_t>(out.message().attachments.size()));
  out.message().attachments.push_back(buffer);
}

inline void load(Reader& in, Buffer& buffer) {
  std::uint32_t index = 0;
  in(index);
  Reader::require(index < in.message().attachments.size());
  buffer = in.message().attachments[index];
}

template <class Archive>
void serialize(Archive& archive, Message& message) {
  archive(message.head, message.attachments);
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
