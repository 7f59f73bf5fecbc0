#pragma once

#include "ops/divide/divide.h"
#include "split/keys/key_set.h"
#include "split/text/text_options.h"

namespace cleave::core {

class DedupeRequest final : public DivideRequest {
 public:
  static constexpr std::string_view name = "dedupe";

  std::vector<KeyColumn> key_columns(std::span<const std::string> table) const override;
  void promise(AuditSpec& /*checks*/, const ColumnsInParts& /*in_parts*/) const override {}

 private:
  void declare_division(OptionSet& options, std::vector<GivenOption>& record) override;
  Outline outline() const override;
  std::vector<std::string> prepare(const Context& context) override;
  Plan plan(Job& job, const KeyedTable& table) const override;

  /// The arguments that name the table's columns, in the order that `against_on_` follows.
  std::vector<std::string> arguments() const;
  /// The columns that must be equal, if any must.
  std::vector<std::uint32_t> equal_columns(std::span<const std::string> table) const;
  /// Those of the other table that are compared by similarity.
  std::vector<std::string> similar_against() const;
  /// The columns that are compared, each once, in the order of the other table's.
  std::vector<std::uint32_t> compared_columns(std::span<const std::string> table) const;
  Assignment find_duplicates(Job& job, const KeyedTable& table) const;
  Assignment find_matches(Job& job, const KeyedTable& table) const;

  std::vector<std::string> on_;
  TextOptions text_;
  bool normalize_ = false;
  std::vector<std::string> against_;
  std::vector<std::string> against_on_;
  /// After prepare(): the columns of the other table that are compared.
  ListedKeys listed_;
};

}  // namespace cleave::core
