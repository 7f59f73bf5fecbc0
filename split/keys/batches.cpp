#include "split/keys/batches.h"

namespace cleave::core {

std::vector<Run> batches_of(const FrameInfo& frame) {
  const std::vector<std::uint64_t>& starts = frame.layout.starts;
  const std::uint64_t size = batch_size_for(frame.layout.rows());
  std::vector<Run> batches;
  for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
    const bool continues = !batches.empty() && batches.back().node == frame.homes[chunk] &&
                           starts[chunk] - starts[batches.back().chunks.begin] < size;
    if (!continues) batches.push_back({{chunk, chunk}, frame.homes[chunk]});
    ++batches.back().chunks.end;
  }
  return batches;
}

}  // namespace cleave::core
