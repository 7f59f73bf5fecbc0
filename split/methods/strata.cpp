#include "split/methods/strata.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "base/random.h"
#include "base/text.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "split/keys/ordinals.h"
#include "split/keys/tally.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

constexpr std::size_t most_labels = 24;

/// Replaces a column by its bins, and returns the label of each.
std::vector<std::string> cut_into_bins(Job& job, KeyFrame& column, std::uint64_t bins) {
  const Field field = column.field();
  if (!field.type.is_number() && !field.type.is_time()) {
    fail(option("bins"), " needs numbers, but column ", quote(field.name), " is of type ", name_of(field.type.kind),
         "; ", option("stratify"), " takes it as it is");
  }
  const Tally tally = Tally::of_rows(job, column);
  std::vector<std::uint64_t> starts;
  for (std::uint64_t bin = 0; bin < bins && tally.size() > 0; ++bin) {
    const auto rank = static_cast<std::uint64_t>(Wide{bin} * tally.total() / bins);
    const std::uint64_t start = tally.ordinal(tally.rank_reaching(rank + 1) - 1);
    if (starts.empty() || starts.back() != start) starts.push_back(start);
  }
  std::vector<std::string> labels{"(null)"};
  for (const std::uint64_t start : starts) {
    const Json value = ordinal_json(field.type, start);
    labels.push_back("from " + (value.is_string() ? value.get<std::string>() : value.dump()));
  }
  column = column.with(classify(job, column, std::move(starts), 0));
  return labels;
}

/// Cuts a list at each comma that follows `=N`, since a column's name may have commas.
std::vector<std::string> items_of(const std::string& list) {
  std::vector<std::string> items;
  bool is_open = false;
  for (const std::string& piece : split_at(list, ',')) {
    is_open ? items.back() += "," + piece : items.emplace_back(piece);
    is_open = piece.find('=') == std::string::npos;
  }
  return items;
}

std::pair<std::string, std::uint64_t> parse_bins(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const auto count = equals == std::string::npos ? 0 : parse_count(trim(text.substr(equals + 1))).value_or(0);
  if (count >= 1 && count <= most_parts) return {text.substr(0, equals), count};
  fail_usage(option("bins"), " takes COL=N with N from 1 to ", with_commas(most_parts), ", such as price=10, not ",
             quote(text));
}

}  // namespace

void StrataColumns::declare(OptionSet& options, std::string help) {
  options.columns("stratify", values, std::move(help));
  options.add(Takes::texts, "bins", "COL=N", "likewise, of N bins of a column of numbers",
              [this, &options](const std::string& list) {
                for (const std::string& item : items_of(list))
                  options.named_columns.push_back(bins.emplace_back(parse_bins(item)).first);
              });
}

std::vector<std::string> StrataColumns::all() const {
  std::vector<std::string> arguments = values;
  for (const auto& [column, count] : bins) arguments.push_back(column);
  return arguments;
}

Strata Strata::find(Job& job, const Keys& keys, const StrataColumns& wanted) {
  KeyFrame columns = keys.find(wanted.all());
  std::vector<std::vector<std::string>> bin_labels(columns.columns.size());
  if (!wanted.bins.empty()) {
    std::vector<KeyFrame> each;
    for (std::size_t i = 0; i < bin_labels.size(); ++i) each.push_back(columns.only(i));
    for (const auto& [column, bins] : wanted.bins) {
      const std::size_t i = find_column(names_of(columns.schema()), column);
      if (!bin_labels[i].empty()) fail_usage(option("bins"), " names ", quote(column), " twice");
      bin_labels[i] = cut_into_bins(job, each[i], bins);
    }
    columns = side_by_side(job, each);
  }

  Strata strata{KeyIndex::build(job, columns), std::move(bin_labels), {}};
  const KeyIndex& index = strata.index;
  if (const std::size_t single = std::ranges::count(index.sizes, 1); 2 * single > index.size()) {
    job.observer().warn(cat(with_commas(single), " of ", count_of(index.size(), "stratum", "strata"),
                            " have one row, so stratifying does little; for a column of numbers, add ",
                            option("bins", "COL=10")));
  }
  if (index.size() <= most_labels) strata.listed = index.sorted();

  return strata;
}

std::vector<std::string> Strata::labels_of(std::span<const std::uint32_t> strata) const {
  std::vector<std::string> texts(strata.size());
  for (std::size_t column = 0; column < bin_labels.size(); ++column) {
    const Values values = index.values(column).gather(strata);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      texts[i] += cat(column > 0 ? ", " : "", !bin_labels[column].empty() ? bin_labels[column][values.integers[i]]
                                              : is_missing(values, i) ? "(null)"
                                                                      : text_of(index.schema[column].type, values, i));
    }
  }
  return texts;
}

Json Strata::facts() const {
  Json all{{"strata", index.size()}};
  if (!listed.empty()) all["labels"] = labels_of(listed);
  return all;
}

}  // namespace cleave::core
