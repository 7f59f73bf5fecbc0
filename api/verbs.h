#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/arguments.h"
#include "api/context.h"
#include "api/options.h"
#include "base/json.h"
#include "cleave/options.h"

namespace cleave::core {

enum class Where : std::uint8_t { anywhere, shell };

/// One row of the table that the command, the shell and the libraries share.
struct Verb {
  std::string_view name;
  /// As help shows them. Each word is one operand; "..." allows more, and brackets make one optional.
  std::string_view operands;
  std::string_view summary;
  /// Names of groups and of single options.
  std::vector<std::string_view> options;
  Json (*run)(const Context&, const Arguments&);
  Where where = Where::anywhere;

  bool takes(const OptionInfo& option) const;
  /// Throws a usage error for operands or options that the verb does not take.
  void check(const Arguments& arguments) const;
  /// Those of a library call, checked.
  Arguments arguments(const std::vector<Option>& given, std::vector<std::string> words = {}) const;
};

std::span<const Verb> all_verbs();
/// Throws a usage error that suggests the nearest.
const Verb& find_verb(std::string_view name);

}  // namespace cleave::core
