#include "ops/divide/partition.h"

#include "base/text.h"

namespace cleave::core {

Outline PartitionRequest::outline() const {
  return {.command = "partition",
          .method = cat("partition-", spec.method->name()),
          .seed = spec.seed,
          .shuffles = spec.shuffle,
          .names = spec.method->makes_all_parts() ? spec.names_for(spec.parts) : std::vector<std::string>{}};
}

std::vector<std::string> PartitionRequest::prepare(const Context& context) {
  warn_of_idle_seed(context.observer, spec, *spec.method);
  return {};
}

std::vector<KeyColumn> PartitionRequest::key_columns(std::span<const std::string> table) const {
  std::vector<KeyColumn> keys;
  spec.method->add_keys(table, keys);
  return keys;
}

std::unique_ptr<Request> partition_request() { return std::make_unique<PartitionRequest>(); }

}  // namespace cleave::core
