#include "split/methods/strata.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "base/random.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "frame/join.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "split/keys/map_chunks.h"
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

/// Batches that have a row of each of the strata: its number, and then its keys.
std::vector<Block> rows_of_strata(Job& job, const Strata& all, std::span<const std::uint32_t> strata) {
  const auto find_rows = [](ChunkInput& chunk, std::vector<std::uint32_t> wanted) {
    const Array<std::uint32_t> numbers = decode_ids(chunk.columns.front());
    Array<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < numbers.size() && !wanted.empty(); ++row) {
      const auto found = std::ranges::lower_bound(wanted, numbers[row]);
      if (found == wanted.end() || *found != numbers[row]) continue;
      wanted.erase(found);
      rows.push_back(row);
    }
    Block found;
    for (const Buffer& column : std::span(chunk.columns).first(rows.empty() ? 0 : chunk.columns.size()))
      found.push_back(take(column, rows));
    return found;
  };
  const std::set<std::uint32_t> distinct(strata.begin(), strata.end());
  std::vector<Block> batches = map_chunks<"split.find_labels">(find_rows, std::vector(distinct.begin(), distinct.end()))
                                   .collect(job, {all.spread->numbers, all.columns});
  std::erase_if(batches, [](const Block& batch) { return batch.empty(); });
  return batches;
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

  std::optional<KeyIndex> index = KeyIndex::build_if_few(job, columns);
  std::optional<SpreadClasses> spread;
  if (!index) spread = SpreadClasses::of(job, columns);
  // A few keys can fill a table too, if they are long or far apart.
  if (spread && spread->size() <= most_labels) index = KeyIndex::build(job, columns);
  const std::uint64_t singles = index ? std::ranges::count(index->sizes, 1) : spread->singles;
  Strata strata = index ? of_index(std::move(*index)) : Strata{.spread = std::move(spread), .columns = columns};
  strata.bin_labels = std::move(bin_labels);
  if (2 * singles > strata.size()) {
    job.observer().warn(cat(with_commas(singles), " of ", count_of(strata.size(), "stratum", "strata"),
                            " have one row, so stratifying does little; for a column of numbers, add ",
                            option("bins", "COL=10")));
  }
  return strata;
}

Strata Strata::of_index(KeyIndex index) {
  Strata strata{std::move(index)};
  strata.bin_labels.resize(strata.index.schema.size());
  if (strata.size() <= most_labels) strata.listed = strata.index.sorted();
  return strata;
}

std::vector<std::string> Strata::labels_of(Job& job, std::span<const std::uint32_t> strata) const {
  if (strata.empty()) return {};
  const Schema schema = spread ? columns.schema() : index.schema;
  const std::vector<Block> batches = spread ? rows_of_strata(job, *this, strata) : std::vector<Block>();
  Array<std::uint32_t> rows(strata);
  if (spread) {
    const Values numbers = decode_column(batches, 0, Storage::integers);
    std::map<std::int64_t, std::uint32_t> first_rows;
    for (std::uint32_t row = 0; row < numbers.size(); ++row) first_rows.emplace(numbers.integers[row], row);
    for (std::uint32_t& row : rows) row = first_rows.at(row);
  }
  std::vector<std::string> texts(strata.size());
  for (std::size_t column = 0; column < bin_labels.size(); ++column) {
    const DataType& type = schema[column].type;
    const Values values =
        (spread ? decode_column(batches, column + 1, type.storage()) : index.values(column)).gather(rows);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      texts[i] += cat(column > 0 ? ", " : "", !bin_labels[column].empty() ? bin_labels[column][values.integers[i]]
                                              : is_missing(values, i)     ? "(null)"
                                                                          : text_of(type, values, i));
    }
  }
  return texts;
}

Json Strata::facts(Job& job) const {
  Json all{{"strata", size()}};
  if (!listed.empty()) all["labels"] = labels_of(job, listed);
  return all;
}

}  // namespace cleave::core
