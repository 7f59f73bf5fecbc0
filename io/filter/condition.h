#pragma once

// The condition of `--where`, as it was written. docs/filtering.md has the grammar.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::core {

/// SQL's three values, ordered so that AND is the least of its terms and OR the greatest.
enum class Truth : std::uint8_t { no, unknown, yes };
/// A truth for each of three cases: no, unknown and yes; or less, equal and greater.
using TruthTable = std::array<Truth, 3>;

inline constexpr std::size_t deepest_condition = 100;

struct Operand {
  /// TRUE and FALSE are the numbers 1 and 0.
  enum class Kind : std::uint8_t { column, null, number, text, time };

  Kind kind = Kind::null;
  /// A column's name or a literal, without quotes.
  std::string text{};
  /// Its offset in the condition.
  std::size_t at = 0;
};

struct ConditionTerm {
  enum class Kind : std::uint8_t {
    all,      ///< AND of the terms.
    any,      ///< OR of the terms.
    map,      ///< NOT, IS TRUE and their like: `table` has the result for each truth of the one term.
    value,    ///< One operand by itself.
    compare,  ///< `table` has the result for each order of the two operands.
    in,       ///< The first operand equals one of the others.
    like,     ///< The operands are the text, the pattern and perhaps the escape.
    is_null,
  };

  Kind kind = Kind::value;
  std::vector<Operand> operands{};
  std::vector<ConditionTerm> terms{};
  TruthTable table{};
};

struct Condition {
  /// Throws a usage error that points at the place.
  static Condition parse(std::string text);

  /// Starts a message about an offset: it names the option, and shows the text around a mark.
  std::string place(std::size_t at) const;

  std::string text{};
  ConditionTerm root{};
  /// The first mention of each name.
  std::vector<Operand> columns{};
};

}  // namespace cleave::core
