#pragma once

#include "ops/divide/divide.h"
#include "ops/recorded/precedent.h"
#include "split/split_spec.h"

namespace cleave::core {

class SplitRequest final : public DivideRequest {
 public:
  std::vector<KeyColumn> key_columns(std::span<const std::string> table) const override;
  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override;

  SplitSpec spec;

 private:
  void declare_division(OptionSet& options, std::vector<GivenOption>& record) override;
  Outline outline() const override;
  std::vector<std::string> prepare(const Context& context) override;
  Plan plan(Job& job, const KeyedTable& table) const override;

  Precedent precedent_;
};

}  // namespace cleave::core
