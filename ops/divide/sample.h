#pragma once

#include "ops/divide/divide.h"
#include "ops/table/keyed_table.h"
#include "split/split_spec.h"

namespace cleave::core {

/// A sample is the first part of a split in two, written as one table.
class SampleRequest final : public TableRequest {
 public:
  void declare(OptionSet& options) override;
  Json run(const Context& context) override { return divide(context, input.table(context, operands_)).manifest; }

  /// The result is the entry of the file or the frame, and no manifest.
  Divided divide(const Context& context, TableRef table) override;
  std::vector<KeyColumn> key_columns(std::span<const std::string> table) const override {
    return spec_.key_columns(table);
  }

 private:
  void parse_size(const std::string& text);
  void fill_split(OptionSet& options);
  Plan plan(Job& job, const Keys& keys) const;
  Divided to_frame(Job& job, const TableRef& table) const;
  Json to_file(Job& job, const TableRef& table) const;
  WriteTarget target_for(Job& job, OpenTable& table) const;

  std::vector<std::string> operands_;
  /// One of the two is given.
  std::optional<std::uint64_t> count_;
  std::optional<Fraction> share_;
  /// The options that are handed on to the split.
  std::vector<Option> chosen_;
  SplitSpec spec_;
  OutputOptions output_;
  bool prints_json_ = false;
};

}  // namespace cleave::core
