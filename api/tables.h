#pragma once

// What the libraries do with tables that their caller holds.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/context.h"
#include "api/divide.h"
#include "cleave/options.h"
#include "frame/arrow/c_data.h"
#include "mrtask/store/frame_handle.h"

namespace cleave::core {

/// Takes the stream over. The rows go to the node at `address`, or else to all. Without a name, the frame lasts as
/// long as its handle.
FrameHandle frame_of_stream(const Context& context, ArrowArrayStream* stream, const std::string& name = {},
                            bool force = false, const std::string& address = {});

/// The rows of frames with the same columns, one after another. Chunks stay where they are.
FrameHandle concatenate(const Context& context, const std::vector<FrameHandle>& frames, const std::string& name);

/// Divides a frame into frames, by the verb "split" or "partition".
Divided divide_frame(const Context& context, const std::string& verb, const FrameHandle& frame,
                     const std::vector<Option>& options);

/// Which of a table's columns the verb looks at.
std::vector<std::uint32_t> key_columns_of(const Context& context, const std::string& verb,
                                          const std::vector<std::string>& columns, const std::vector<Option>& options);

/// Like divide_frame(), but each part holds only the numbers of its rows. Without keys, there are `rows` of them.
Divided divide_row_numbers(const Context& context, const std::string& verb, const std::optional<FrameHandle>& keys,
                           std::uint64_t rows, std::vector<Option> options);

/// The first column of a frame of integers.
Array<std::int64_t> integers_of(const Context& context, const FrameHandle& frame);

}  // namespace cleave::core
