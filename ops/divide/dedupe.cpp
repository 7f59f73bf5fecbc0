#include "ops/divide/dedupe.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "frame/value_order.h"
#include "io/image/image_columns.h"
#include "ops/frames/held_tables.h"
#include "ops/table/keyed_table.h"
#include "ops/table/listed_keys.h"
#include "split/keys/map_chunks.h"
#include "split/keys/ordinals.h"
#include "split/text/against.h"
#include "split/text/equal_rows.h"
#include "split/text/normalizer.h"
#include "split/text/text_keys.h"

namespace cleave::core {
namespace {

void note_short_texts(Job& job, const Against::TextTest& test, const std::string& file) {
  const KeyTable texts = distinct_texts(test.texts);
  std::uint64_t count = 0;
  for (std::size_t id = 0; id < texts.size(); ++id)
    count += std::ranges::count(texts.key(id), ' ') + 1 < test.words ? 1 : 0;
  if (count == 0) return;
  job.observer().note(cat(count_of(count, "text"), " of ", printable(file), count == 1 ? " has" : " have",
                          " fewer than ", count_of(test.words, "word"), ", and can overlap nothing; ",
                          option("similar"), " finds such texts"));
}

}  // namespace

void DedupeRequest::declare_division(OptionSet& options, std::vector<GivenOption>& record) {
  options.section("Duplicates", &record);
  options.columns("on", on_, "rows that are equal in these, and not in all columns");
  text_.declare_similar(options, "rows that a chain of similar texts or images joins");
  declare_normalize(options, normalize_);
  options.subsection("Against another table");
  options.list(Takes::paths, "against", against_, "FILE", "remove only the rows that match a row of FILE");
  text_.declare_overlap(options, "rows that share a run of so many words with it");
  options.list(Takes::texts, "against-on", against_on_, "COLS", "its columns, if they have other names");
  options.needs({"overlap", "against-on"}, "against");
  options.finally([this] {
    if (!against_on_.empty() && arguments().empty()) {
      fail_usage(option("against-on"), " names the other table's columns; name this one's with ", option("on"), ", ",
                 option("similar"), " or ", option("overlap"));
    }
    const TableFormat* tree = tree_format_of(input.reading);
    if (tree == nullptr) return;
    const std::string content(tree->content_column);
    if (arguments().empty()) on_.push_back(content);
    if (std::ranges::count(input.reading.types, std::pair(content, Type::text)) == 0) text_.refuse_overlap_of(content);
  });
}

std::vector<std::string> DedupeRequest::arguments() const {
  std::vector<std::string> all = on_;
  for (const std::string& column : text_.columns()) {
    if (std::ranges::count(all, column) == 0) all.push_back(column);
  }
  return all;
}

Outline DedupeRequest::outline() const {
  return {.command = name,
          .method = std::string(name),
          .names = {"kept", "removed"},
          .streams_keys = !against_.empty() || text_.empty(),
          .reads_all_columns = arguments().empty()};
}

std::vector<std::string> DedupeRequest::prepare(const Context& context) {
  if (against_.empty()) return {};
  const std::string hint = against_on_.empty() ? cat(" (", option("against-on"), " names its own columns)") : "";
  TableRef other = input.side_table(context, against_);
  other.reading.image_columns = similar_against();
  const TableFormat* tree = tree_format_of(input.reading);
  if (tree != nullptr && tree_format_of(other.reading) == nullptr &&
      std::ranges::count(on_, tree->content_column) > 0) {
    fail_usage("the content of files is compared with that of another folder, which ", printable(against_.front()),
               " is not; to match a list of files, add ", option("on", tree->name_column));
  }
  KeyFile file = read_listed_keys(context, other, against_on_.empty() ? arguments() : against_on_, hint);
  listed_ = std::move(file.keys);
  return std::move(file.paths);
}

std::vector<std::uint32_t> DedupeRequest::equal_columns(std::span<const std::string> table) const {
  if (!arguments().empty()) return find_columns(table, on_);
  std::vector<std::uint32_t> columns;
  for (const Field& field : std::span(listed_.schema).first(listed_.width())) {
    const auto column = match_column(table, field.name);
    if (!column) {
      fail("the table lacks the column ", quote(field.name), " of ", printable(against_.front()),
           ", so no whole row can match; say what to compare with ", option("on"), ", ", option("similar"), " or ",
           option("overlap"));
    }
    columns.push_back(*column);
  }
  for (std::uint32_t column = 0; column < table.size() && listed_.width() == 0; ++column) {
    if (table[column] != row_number_column) columns.push_back(column);
  }
  return columns;
}

std::vector<std::string> DedupeRequest::similar_against() const {
  const auto one_by_one = [](const std::vector<std::string>& lists) { return split_at(join(lists, ","), ','); };
  std::vector<std::string> similar;
  for (const SimilarColumn& each : text_.similar) similar.push_back(each.column);
  if (against_on_.empty() || similar.empty()) return similar;
  const std::vector<std::string> own = one_by_one(arguments());
  const std::vector<std::string> others = one_by_one(against_on_);
  if (own.size() != others.size()) return against_on_;
  std::vector<std::string> matched;
  for (const std::uint32_t place : image_columns_among(own, similar)) matched.push_back(others[place]);
  return matched;
}

std::vector<KeyColumn> DedupeRequest::key_columns(std::span<const std::string> table) const {
  std::vector<KeyColumn> keys;
  for (const std::uint32_t column : against_.empty() ? equal_columns(table) : compared_columns(table))
    keys.push_back({column});
  if (against_.empty()) add_similar_keys(table, text_.similar, keys);
  return keys;
}

std::vector<std::uint32_t> DedupeRequest::compared_columns(std::span<const std::string> table) const {
  std::vector<std::uint32_t> keys = equal_columns(table);
  for (const std::uint32_t column : find_columns(table, text_.columns())) {
    if (std::ranges::count(keys, column) == 0) keys.push_back(column);
  }
  if (listed_.width() > 0 && keys.size() > 1 && keys.size() != listed_.width()) {
    fail_usage(count_of(keys.size(), "column"), " of the table cannot be matched with ", listed_.width(), " of ",
               printable(against_.front()), "; name one for each with ", option("against-on"));
  }
  return keys;
}

Plan DedupeRequest::plan(Job& job, const KeyedTable& table) const {
  Plan plan =
      Plan::one_pass(against_.empty() ? find_duplicates(job, table) : find_matches(job, table), outline().names);
  if (normalize_ || !text_.empty()) plan.facts["unicode_version"] = unicode_version();
  return plan;
}

Assignment DedupeRequest::find_duplicates(Job& job, const KeyedTable& table) const {
  const Keys& keys = table.keys;
  const std::uint32_t rows = checked_row_count(keys.frame.layout);
  std::optional<EqualRows> equal;
  if (const std::vector<std::uint32_t> columns = equal_columns(keys.names); !columns.empty()) {
    const KeyStream stream = table.stream(columns);
    equal = EqualRows::of(job, stream.rows, stream.schema, normalize_);
  }
  if (equal && text_.similar.empty()) {
    return Assignment::stored(classify(job, equal->distances, {ordinal_of({}, 1)}, 0),
                              {rows - equal->repeats, equal->repeats});
  }
  Array<std::uint32_t> marks =
      unite_similar_rows(job, keys, text_.similar, equal ? equal->fetch_firsts(job) : Array<std::uint32_t>());
  CLEAVE_ASSERT(marks.size() == rows);
  for (std::uint32_t row = 0; row < rows; ++row) marks[row] = marks[row] == row ? 0 : 1;
  const std::uint64_t removed = std::ranges::count(marks, 1);
  return Assignment::stored(column_of_numbers(job, {keys.frame, {}, keys.keep}, std::move(marks), 1).frame,
                            {rows - removed, removed});
}

// Column i of the stream is matched with column i of the other table, or a single column with each of the other's.
Assignment DedupeRequest::find_matches(Job& job, const KeyedTable& table) const {
  const std::vector<std::string>& names = table.keys.names;
  const std::vector<std::uint32_t> columns = compared_columns(names);
  const KeyStream stream = table.stream(columns);
  std::vector<std::uint32_t> equal(equal_columns(names).size());
  std::iota(equal.begin(), equal.end(), 0);
  const Schema equal_fields(stream.schema.begin(), stream.schema.begin() + std::ssize(equal));

  Against against{.normalize = normalize_};
  for (std::uint32_t shift = 0; shift + columns.size() <= listed_.width(); ++shift) {
    if (!equal.empty()) against.key_tests.push_back({equal, listed_.fitted_to(equal_fields, shift)});
    const auto add_tests = [&](const std::string& argument, std::optional<Similarity> similarity, std::uint32_t words) {
      for (const std::uint32_t column : find_columns(names, {&argument, 1})) {
        const auto place = static_cast<std::uint32_t>(std::ranges::find(columns, column) - columns.begin());
        against.text_tests.push_back(
            {place, listed_.fitted_to({stream.schema[place]}, place + shift), similarity, words});
        if (!similarity) note_short_texts(job, against.text_tests.back(), against_.front());
      }
    };
    // The quicker tests come first, since a row that has matched is spared the rest.
    for (const OverlapColumn& each : text_.overlap) add_tests(each.column, std::nullopt, each.words);
    for (const SimilarColumn& each : text_.similar) add_tests(each.column, each.similarity, 0);
  }
  return against.match(job, stream.rows, stream.schema, table.keys.keep);
}

std::unique_ptr<Request> dedupe_request() { return std::make_unique<DedupeRequest>(); }

}  // namespace cleave::core
