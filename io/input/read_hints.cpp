#include "io/input/read_hints.h"

namespace cleave::core {
namespace {

bool is_read_ahead(const Input& input) {
  return !input.is_spooled && !input.is_stream && file_system_of(input.path).has_latency();
}

}  // namespace

void expect_heads(const Work& work, std::span<const Input> inputs, std::size_t item) {
  constexpr std::size_t heads_ahead = 24;
  if (!is_read_ahead(inputs[item])) return;
  for (const Input& input : inputs.subspan(item, std::min(heads_ahead, inputs.size() - item))) {
    if (is_read_ahead(input)) ReadAhead::of(work)->expect_head({input.path, input.name, input.stamp});
  }
}

TablePass::TablePass(const Work& work, std::span<const TableFile> files) : read_ahead_(ReadAhead::of(work)) {
  std::vector<ReadAhead::Listed> in_order;
  for (const TableFile& file : files) {
    if (is_read_ahead(file.input)) in_order.push_back({file.input.path, file.input.name, file.input.stamp});
  }
  read_ahead_->expect_in_order(in_order);
}

}  // namespace cleave::core
