#pragma once

// What the libraries do with tables that their caller holds.

#include "frame/arrow/c_data.h"
#include "mrtask/store/frame_handle.h"
#include "ops/request.h"

namespace cleave::core {

/// Takes the stream over. The rows go to the node at `address`, or else to all. Without a name, the frame lasts as
/// long as its handle.
FrameHandle frame_of_stream(const Context& context, ArrowArrayStream* stream, const std::string& name = {},
                            bool force = false, const std::string& address = {});

/// The rows of frames with the same columns, one after another. Chunks stay where they are.
FrameHandle concatenate(const Context& context, const std::vector<FrameHandle>& frames, const std::string& name);

/// No column of a user's has this name.
inline constexpr std::string_view row_number_column = "\x1Frow";
/// The key columns, and then each row's number. Without keys, there are `rows` rows.
FrameHandle with_row_numbers(const Context& context, const std::optional<FrameHandle>& keys, std::uint64_t rows);

/// The first column of a frame of integers.
Array<std::int64_t> integers_of(const Context& context, const FrameHandle& frame);
/// Of an ascending one, only those from `begin` to before `end`. It fetches few chunks that have none.
Array<std::int64_t> integers_between(const Context& context, const FrameHandle& frame, std::int64_t begin,
                                     std::int64_t end);

}  // namespace cleave::core
