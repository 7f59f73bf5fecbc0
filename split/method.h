#pragma once

#include "split/keys/keys.h"

namespace cleave::core {

struct AuditSpec;

/// A fact of each part in the manifest that the summary shows as a column.
struct SummaryColumn {
  enum class Shown : std::uint8_t { as_text, as_key, as_count, rounded };

  std::string_view fact;
  std::string_view title;
  Shown shown = Shown::as_text;
};

/// Gives the columns of an option back if the parts have them. Otherwise it notes that, and gives none.
using ColumnsInParts =
    std::function<std::vector<std::string>(std::string_view option, const std::vector<std::string>& columns)>;

/// What the methods of splits and of partitions share. Each request makes an object of every registered method, which
/// holds that method's options, and keeps those that the options choose.
class DivisionMethod {
 public:
  virtual ~DivisionMethod() = default;

  /// For the manifest. The option of this name chooses the method.
  virtual std::string_view name() const = 0;
  /// Adds the columns that it looks at, given the table's names.
  virtual void add_keys(std::span<const std::string> /*table*/, std::vector<KeyColumn>& /*keys*/) const {}
  virtual bool uses_seed() const { return true; }
  /// Adds the checks that its parts must pass, for the audit of a manifest.
  virtual void promise(AuditSpec& /*checks*/, const ColumnsInParts& /*in_parts*/) const {}
  virtual std::vector<SummaryColumn> summary() const { return {}; }
};

}  // namespace cleave::core
