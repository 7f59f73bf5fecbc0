#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "cleave/cleave.h"
#include "frame/layout.h"
#include "frame/values.h"
#include "mrtask/cluster/protocol.h"

namespace cleave::core {

/// Runs `body` once on each vector target that this CPU has.
void on_every_target(const std::function<void()>& body);

/// Random values, in shapes that lead to every encoding. Texts are kept in `owner`.
Values random_values(Random& random, Storage storage, std::size_t rows, Block& owner);
/// Each value's bits or bytes, for comparing.
std::vector<std::optional<std::string>> spell(const Values& values);

/// A frame with the given layout, whose column "row" holds each row's number.
Frame numbered_frame(const Cluster& cluster, const Layout& layout, const std::string& name = {});
/// Loads CSV text.
Frame frame_of_text(const Cluster& cluster, std::string_view text, const Option& option = {"header"});
/// The frame as CSV.
std::vector<std::string> lines_of(const Frame& frame);

/// Goes, with all that it holds.
struct ScratchFolder {
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string path;
};

Layout even_layout(std::uint64_t rows, std::uint64_t chunk_rows);
Layout layout_of(const Frame& frame);
/// The column "row".
std::vector<std::int64_t> rows_in(const Cluster& cluster, const Frame& frame);
/// Of all nodes together.
NodeUsage usage_of(const Cluster& cluster);

/// The message of the Error that `body` throws, or nothing.
std::string error_of(const std::function<void()>& body);

}  // namespace cleave::core
