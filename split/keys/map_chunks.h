#pragma once

// Runs a function on each chunk of some columns, where a task struct (mrtask/runtime/task.h) would be more to write and
// much more to compile. The function is a lambda without captures, `Block(ChunkInput&, const Arguments&...)`, since it
// may run on another node. Its arguments travel there, and its name must be unique among tasks.

#include <cereal/types/tuple.hpp>

#include "base/serialize.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// One chunk of each column of the sources, in their order.
struct ChunkInput {
  std::size_t number;
  std::uint64_t first_row;
  const Schema& schema;
  Block columns;
};

template <std::size_t Size>
struct TaskName {
  constexpr TaskName(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
  char text[Size]{};
};

using ChunkFunction = std::function<Block(ChunkInput&)>;
std::unique_ptr<ErasedTask> make_chunk_task(const Message& fields, ChunkFunction (*bind)(const Message& arguments));

/// A registered function with its arguments.
struct ChunkCall {
  std::string_view name;
  Message arguments;

  /// Keeps each chunk's result on its node, as the first source's `keep` says. The sources share one layout.
  KeyFrame store(Job& job, const std::vector<KeyFrame>& sources, Schema schema) const;
  /// Brings each chunk's result to the driver instead.
  std::vector<Block> collect(Job& job, const std::vector<KeyFrame>& sources) const;
};

template <TaskName Name, class Function, class... Arguments>
struct ChunkTaskOf {
  static ChunkFunction bind(const Message& packed) {
    return [arguments = unpack<std::tuple<Arguments...>>(packed)](ChunkInput& chunk) {
      return std::apply([&](const Arguments&... each) { return Function{}(chunk, each...); }, arguments);
    };
  }
  static std::unique_ptr<ErasedTask> make(const Message& fields) { return make_chunk_task(fields, &bind); }
  static inline const bool registered = register_task(Name.text, &make);
};

/// For example `map_chunks<"split.double">(twice).store(job, {column}, column.schema())`.
template <TaskName Name, class Function, class... Arguments>
ChunkCall map_chunks(Function /*function*/, Arguments... arguments) {
  static_cast<void>(ChunkTaskOf<Name, Function, Arguments...>::registered);
  return {Name.text, pack(std::tuple<Arguments...>(std::move(arguments)...))};
}

std::vector<Block> fetch_chunks(Job& job, const KeyFrame& columns);
/// Brings a column of numbers, as encode_ids() makes them, to the driver.
Array<std::uint32_t> fetch_numbers(Job& job, const KeyFrame& column);
/// The reverse: a column beside `frame` that holds a number for each row, none of them above `largest`.
KeyFrame column_of_numbers(Job& job, const KeyFrame& frame, Array<std::uint32_t> numbers, std::uint32_t largest);

}  // namespace cleave::core
