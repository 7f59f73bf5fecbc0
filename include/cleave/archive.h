#pragma once

// The cereal archives that carry tasks and their results between nodes. Users only ever write
// `void serialize(auto& archive)`; nothing here is meant to be named.
//
// An archive belongs to one thread. Reading throws cleave::Error on bytes that are cut off or malformed, and never
// makes a container longer than the bytes that are left.

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "cleave/error.h"

namespace cleave::core {

struct Message;

class Writer : public cereal::OutputArchive<Writer, cereal::AllowEmptyClassElision> {
 public:
  explicit Writer(std::string& bytes, Message* message = nullptr);
  ~Writer() override;

  template <class... Values>
  Writer& operator()(Values&&... values) {
    (put(values), ...);
    return *this;
  }
  void write(const void* data, std::size_t size);
  Message& message() const { return *message_; }

 private:
  /// The usual cases, for which cereal's own search would take the compiler much longer.
  template <class T>
  void put(const T& value) {
    auto& own = const_cast<T&>(value);  // NOLINT(cppcoreguidelines-pro-type-const-cast): writing changes nothing.
    constexpr bool is_usual = !cereal::traits::is_specialized<T, Writer>::value;
    if constexpr (is_usual && requires { own.serialize(*this); }) {
      own.serialize(*this);
    } else if constexpr (is_usual && requires { save(*this, value); }) {
      save(*this, value);
    } else if constexpr (is_usual && requires { serialize(*this, own); }) {
      serialize(*this, own);
    } else {
      OutputArchive::operator()(value);
    }
  }

  std::string& bytes_;
  Message* message_;
};

class Reader : public cereal::InputArchive<Reader, cereal::AllowEmptyClassElision> {
 public:
  explicit Reader(std::string_view bytes, const Message* message = nullptr);
  ~Reader() override;

  template <class... Values>
  Reader& operator()(Values&&... values) {
    (take(values), ...);
    return *this;
  }
  void read(void* data, std::size_t size);
  std::size_t bytes_left() const { return bytes_.size(); }
  const Message& message() const { return *message_; }

  static void require(bool well_formed);

 private:
  template <class T>
  void take(T& value) {
    constexpr bool is_usual = !cereal::traits::is_specialized<T, Reader>::value;
    if constexpr (is_usual && requires { value.serialize(*this); }) {
      value.serialize(*this);
    } else if constexpr (is_usual && requires { load(*this, value); }) {
      load(*this, value);
    } else if constexpr (is_usual && requires { serialize(*this, value); }) {
      serialize(*this, value);
    } else {
      InputArchive::operator()(value);
    }
  }

  std::string_view bytes_;
  const Message* message_;
};

template <class T>
  requires std::is_arithmetic_v<T>
void save(Writer& out, const T& value) {
  out.write(&value, sizeof value);
}

template <class T>
  requires std::is_arithmetic_v<T>
void load(Reader& in, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    std::uint8_t byte = 0;
    in.read(&byte, 1);
    Reader::require(byte <= 1);
    value = byte == 1;
  } else {
    in.read(&value, sizeof value);
  }
}

template <class T>
void save(Writer& out, const cereal::SizeTag<T>& tag) {
  out(tag.size);
}

template <class T>
void load(Reader& in, cereal::SizeTag<T>& tag) {
  in(tag.size);
  Reader::require(tag.size <= in.bytes_left());
}

template <class T>
void save(Writer& out, const cereal::BinaryData<T>& data) {
  out.write(data.data, data.size);
}

template <class T>
void load(Reader& in, cereal::BinaryData<T>& data) {
  in.read(data.data, data.size);
}

template <class Archive, class T>
  requires std::is_same_v<Archive, Writer> || std::is_same_v<Archive, Reader>
void serialize(Archive& archive, cereal::NameValuePair<T>& named) {
  archive(named.value);
}

}  // namespace cleave::core

CEREAL_SETUP_ARCHIVE_TRAITS(cleave::core::Reader, cleave::core::Writer)
