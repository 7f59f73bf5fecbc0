#pragma once

#include "ops/divide/divide.h"
#include "split/partition/partition.h"

namespace cleave::core {

class PartitionRequest final : public DivideRequest {
 public:
  std::vector<KeyColumn> key_columns(std::span<const std::string> table) const override;
  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override {
    spec.method->promise(checks, in_parts);
  }

  PartitionSpec spec;

 private:
  void declare_division(OptionSet& options, std::vector<GivenOption>& record) override {
    spec.declare(options, record);
  }
  Outline outline() const override;
  std::vector<std::string> prepare(const Context& context) override;
  Plan plan(Job& job, const KeyedTable& table) const override { return spec.plan(job, table.keys); }
};

}  // namespace cleave::core
