#include "io/filter/row_filter.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "io/filter/comparison.h"
#include "io/filter/like.h"

namespace cleave::core {

struct RowFilter::Chunk {
  std::size_t rows;
  std::span<const Buffer> encoded;
  std::vector<Factors> columns;
};

namespace {

using Chunk = RowFilter::Chunk;
using Test = RowFilter::Test;
using enum Truth;

constexpr TruthTable equality{no, yes, no};

Test constant(Truth truth) {
  return [truth](const Chunk& chunk) { return Array<Truth>(chunk.rows, truth); };
}

/// Tests each value of a dictionary once, however many rows have it.
Test of_values(std::size_t column, std::function<Array<Truth>(const Values&)> test) {
  return [column, test = std::move(test)](const Chunk& chunk) {
    const auto& [values, choices] = chunk.columns[column];
    Array<Truth> by_value = test(values);
    if (choices.empty()) return by_value;
    Array<Truth> by_row(choices.size());
    for (std::size_t row = 0; row < by_row.size(); ++row) by_row[row] = by_value[choices[row]];
    return by_row;
  };
}

/// `holds(values, i)` is called for the values that are not null.
Test of_each_value(std::size_t column, Truth of_null, auto holds) {
  return of_values(column, [of_null, holds = std::move(holds)](const Values& values) {
    Array<Truth> truths(values.size());
    for (std::size_t i = 0; i < truths.size(); ++i)
      truths[i] = is_missing(values, i) ? of_null : holds(values, i) ? yes : no;
    return truths;
  });
}

Test joined(std::vector<Test> tests, bool is_conjunction) {
  return [tests = std::move(tests), is_conjunction](const Chunk& chunk) {
    Array<Truth> all(chunk.rows, is_conjunction ? yes : no);
    for (const Test& test : tests) {
      const Array<Truth> one = test(chunk);
      for (std::size_t row = 0; row < all.size(); ++row)
        all[row] = is_conjunction ? std::min(all[row], one[row]) : std::max(all[row], one[row]);
    }
    return all;
  };
}

class Binder {
 public:
  Binder(const Condition& condition, const Schema& schema, const std::string& date_format)
      : condition_(condition), schema_(schema), date_format_(date_format) {
    for (const Operand& column : condition.columns) places_.emplace(column.text, places_.size());
  }

  Test bind(const ConditionTerm& term) const {
    switch (term.kind) {
      case ConditionTerm::Kind::all:
      case ConditionTerm::Kind::any: return junction(term);
      case ConditionTerm::Kind::map: return mapped(term);
      case ConditionTerm::Kind::value: return truth_of(term.operands[0]);
      case ConditionTerm::Kind::compare: return comparison(term.operands[0], term.operands[1], term.table);
      case ConditionTerm::Kind::in: return membership(term.operands[0], std::span(term.operands).subspan(1));
      case ConditionTerm::Kind::like: return likeness(term.operands[0], {term.operands[1].text, term.operands[2].text});
      case ConditionTerm::Kind::is_null: break;
    }
    const Operand& operand = term.operands[0];
    if (!is_column(operand)) return constant(operand.kind == Operand::Kind::null ? yes : no);
    return of_each_value(place_of(operand), yes, [](const Values&, std::size_t) { return false; });
  }

 private:
  static bool is_column(const Operand& operand) { return operand.kind == Operand::Kind::column; }
  std::size_t place_of(const Operand& column) const { return places_.at(column.text); }
  const Field& field_of(const Operand& column) const { return schema_[place_of(column)]; }

  std::string typed_name(const Operand& column) const {
    return cat("column ", quote(field_of(column).name), " is of type ", name_of(field_of(column).type.kind));
  }

  /// A column without any value is of type text for want of another, so it fails only once it shows one.
  Test misfit(const Operand& column, std::size_t at, const std::string& problem) const {
    std::string message = condition_.place(at) + problem;
    if (field_of(column).type.kind != Type::text) fail(message);
    const Test has_value = of_each_value(place_of(column), unknown, [](const Values&, std::size_t) { return true; });
    return [has_value, message = std::move(message)](const Chunk& chunk) {
      Array<Truth> truths = has_value(chunk);
      if (std::ranges::count(truths, yes) > 0) fail(message);
      return truths;
    };
  }

  Test junction(const ConditionTerm& term) const {
    std::vector<Test> tests;
    for (const ConditionTerm& each : term.terms) tests.push_back(bind(each));
    return joined(std::move(tests), term.kind == ConditionTerm::Kind::all);
  }

  Test mapped(const ConditionTerm& term) const {
    return [inner = bind(term.terms.front()), table = term.table](const Chunk& chunk) {
      Array<Truth> truths = inner(chunk);
      for (Truth& truth : truths) truth = table[static_cast<std::size_t>(truth)];
      return truths;
    };
  }

  Test truth_of(const Operand& operand) const {
    if (is_column(operand) && field_of(operand).type.kind != Type::boolean)
      return misfit(operand, operand.at, cat(typed_name(operand), ", and so no condition; compare it with a value"));
    if (operand.kind == Operand::Kind::text || operand.kind == Operand::Kind::time)
      fail(condition_.place(operand.at), "a text is no condition; a column's name goes in double quotes");
    return comparison(operand, {Operand::Kind::number, "0", operand.at}, {yes, no, yes});
  }

  Test comparison(const Operand& left, const Operand& right, const TruthTable& table) const {
    if (left.kind == Operand::Kind::null || right.kind == Operand::Kind::null) return constant(unknown);
    if (is_column(right) && is_column(left)) return comparison_of_columns(left, right, table);
    if (is_column(right)) return comparison(right, left, {table[2], table[1], table[0]});
    try {
      if (!is_column(left)) return constant(compare(left, right, date_format_, table));
      return of_values(place_of(left),
                       [type = field_of(left).type, bound = Bound::of(field_of(left), right, date_format_),
                        table](const Values& values) { return compare(type, values, bound, table); });
    } catch (const Error& error) {
      if (is_column(left)) return misfit(left, right.at, error.what());
      fail(condition_.place(left.at), error.what(), "; a column's name goes in double quotes");
    }
  }

  Test comparison_of_columns(const Operand& left, const Operand& right, const TruthTable& table) const {
    const DataType& left_type = field_of(left).type;
    const DataType& right_type = field_of(right).type;
    if (!are_comparable(left_type, right_type)) {
      return misfit(left_type.kind == Type::text ? left : right, right.at,
                    cat(typed_name(left), " and ", typed_name(right), ", which cannot be compared"));
    }
    return [left_type, right_type, table, first = place_of(left), second = place_of(right)](const Chunk& chunk) {
      return compare(left_type, decode(chunk.encoded[first]), right_type, decode(chunk.encoded[second]), table);
    };
  }

  /// A list may be long, so a column's literals are searched as one sorted set.
  Test membership(const Operand& left, std::span<const Operand> list) const {
    std::vector<Test> tests;
    std::vector<std::uint64_t> ordinals;
    std::vector<std::string> texts;
    bool has_literal = false;
    for (const Operand& item : list) {
      if (!is_column(left) || is_column(item) || item.kind == Operand::Kind::null) {
        tests.push_back(comparison(left, item, equality));
        continue;
      }
      has_literal = true;
      try {
        Bound bound = Bound::of(field_of(left), item, date_format_);
        if (bound.tilt != 0) continue;
        ordinals.push_back(bound.ordinal);
        texts.push_back(std::move(bound.bytes));
      } catch (const Error& error) {
        return misfit(left, item.at, error.what());
      }
    }
    std::ranges::sort(ordinals);
    std::ranges::sort(texts);
    if (has_literal) {
      tests.push_back(of_each_value(
          place_of(left), unknown, [ordinals, texts, type = field_of(left).type](const Values& values, std::size_t i) {
            return values.storage == Storage::bytes ? std::binary_search(texts.begin(), texts.end(), values.texts[i])
                                                    : std::ranges::binary_search(ordinals, ordinal_at(type, values, i));
          }));
    }
    return joined(std::move(tests), false);
  }

  Test likeness(const Operand& column, LikePattern pattern) const {
    if (field_of(column).type.kind != Type::text) {
      fail(condition_.place(column.at), typed_name(column), ", but LIKE takes text; see ",
           option("type", printable(field_of(column).name) + "=text"));
    }
    return of_each_value(place_of(column), unknown,
                         [pattern = std::move(pattern)](const Values& values, std::size_t i) {
                           return pattern.matches(values.texts[i]);
                         });
  }

  const Condition& condition_;
  const Schema& schema_;
  const std::string& date_format_;
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace

std::vector<std::uint32_t> find_columns(std::span<const std::string> names, const Condition& condition) {
  std::vector<std::uint32_t> columns;
  for (const Operand& name : condition.columns) {
    const auto column = match_column(names, name.text);
    if (!column) {
      // Shells take quotes away, and other languages put text in double ones.
      fail(condition.place(name.at), "there is no column ", quote(name.text),
           columns.empty() || nearest(name.text, names) ? choices_for(name.text, names)
                                                        : "; a text goes in single quotes");
    }
    columns.push_back(*column);
  }
  return columns;
}

RowFilter::RowFilter(const Condition& condition, const Schema& columns, const std::string& date_format)
    : test_(Binder(condition, columns, date_format).bind(condition.root)) {}

Array<std::uint32_t> RowFilter::select(std::span<const Buffer> columns, std::size_t rows) const {
  Chunk chunk{rows, columns, {}};
  for (const Buffer& column : columns) chunk.columns.push_back(factor(column));
  const Array<Truth> truths = test_(chunk);
  Array<std::uint32_t> selected(rows);
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < rows; ++row) {
    selected[count] = row;
    count += truths[row] == yes ? 1 : 0;
  }
  selected.resize(count);
  return selected;
}

}  // namespace cleave::core
