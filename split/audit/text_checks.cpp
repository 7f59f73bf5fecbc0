#include "split/audit/text_checks.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "frame/chunk.h"
#include "io/format.h"
#include "split/keys/map_chunks.h"
#include "split/text/equal_rows.h"
#include "split/text/normalizer.h"
#include "split/text/overlapping_rows.h"
#include "split/text/shared_words.h"
#include "split/text/similar_rows.h"

namespace cleave::core {
namespace {

constexpr std::size_t match_chunk_rows = 1 << 16;

class TextChecker {
 public:
  TextChecker(Job& job, const Parts& parts, Json& report, MatchTable& table)
      : job_(job), parts_(parts), report_(report), table_(table) {
    checked_row_count(parts.frame.layout);
    part_of_ = fetch_numbers(job, {parts.numbers, {0}});
    std::vector<std::uint32_t> seen(parts.names.size());
    for (std::uint32_t& part : part_of_) {
      numbers_.push_back(parts.is_tagged ? static_cast<std::uint32_t>(numbers_.size()) : seen[part]++);
      if (parts.is_aside(part)) part = no_part;
    }
  }

  void check_similar(const KeyFrame& column, const Similarity& similarity) {
    SimilarSearch search = SimilarSearch::of(job_, column, similarity);
    if (search.has_images) return check_images(column, std::move(search), similarity);
    report({{"kind", "similar_rows"},
            {"threshold", similarity.threshold.value()},
            {"shingle", similarity.shingling.text()}},
           column, find_similar_rows(std::move(search), part_of_),
           [](const Match& match, const std::vector<std::string>& texts) {
             return Json{{"texts", texts}, {"similarity", match.score}};
           });
  }

  void check_overlap(const KeyFrame& column, std::uint32_t words) {
    report({{"kind", "overlapping_rows"}, {"words", words}}, column,
           find_overlapping_rows(job_, column, part_of_, words),
           [words](const Match& /*match*/, const std::vector<std::string>& texts) {
             Normalizer earlier;
             Normalizer later;
             const SharedWords::Run run = SharedWords(words).longest(later(Buffer::copy_of(texts[1]).view()),
                                                                     earlier(Buffer::copy_of(texts[0]).view()));
             return Json{{"shared_words", run.text}};
           });
  }

 private:
  /// Where the rows have names, as files and samples do, those stand for the images in the examples.
  void check_images(const KeyFrame& column, SimilarSearch search, const Similarity& similarity) {
    const KeyFrame names = parts_.format_column(&FormatTraits::name_column).value_or(KeyFrame{});
    report(
        {{"kind", "similar_rows"}, {"threshold", similarity.image_threshold.value()}, {"images", true}}, column,
        find_similar_rows(std::move(search), part_of_),
        [](const Match& match, const std::vector<std::string>& texts) {
          Json example{{"similarity", match.score}};
          if (!texts.empty()) example["names"] = texts;
          return example;
        },
        &names);
  }

  /// `describe` is given the text of the earlier row and then that of the later one: from `shown`, if it is given
  /// and has a column.
  void report(Json check, const KeyFrame& column, const Array<Match>& matches,
              const std::function<Json(const Match&, const std::vector<std::string>&)>& describe,
              const KeyFrame* shown = nullptr) {
    if (shown == nullptr) shown = &column;
    check["columns"] = {column.field().name};
    Array<MatchTable::Row> rows;
    Array<std::uint8_t> is_involved(part_of_.size(), 0);
    for (const auto& [row, other, score] : matches) {
      rows.push_back({part_of_[row], numbers_[row], part_of_[other], numbers_[other], score});
      is_involved[row] = is_involved[other] = 1;
    }
    table_.add(check["kind"].get<std::string>(), column.field().name, parts_.names, rows);
    if (matches.empty()) return report_["checked"].push_back(std::move(check));

    check.update({{"count", matches.size()}, {"rows", std::ranges::count(is_involved, 1)}});
    // Neighbouring rows are often alike, so the examples are spread out.
    const std::size_t examples = std::min(most_examples, matches.size());
    for (std::size_t i = 0; i < examples; ++i) {
      const Match& match = matches[i * matches.size() / examples];
      Json example{{"parts", Json::array({parts_.names[part_of_[match.other]], parts_.names[part_of_[match.row]]})},
                   {"rows", {numbers_[match.other], numbers_[match.row]}}};
      std::vector<std::string> texts;
      if (!shown->columns.empty()) texts = texts_of_rows(job_, *shown, std::array{match.other, match.row});
      example.update(describe(match, texts));
      check["examples"].push_back(std::move(example));
    }
    report_["findings"].push_back(std::move(check));
  }

  Job& job_;
  const Parts& parts_;
  Json& report_;
  MatchTable& table_;
  Array<std::uint32_t> part_of_;
  /// Each row's number, as the user can find it.
  Array<std::uint32_t> numbers_;
};

}  // namespace

void MatchTable::add(std::string_view kind, const std::string& column, const std::vector<std::string>& parts,
                     std::span<const Row> all) {
  was_filled_ = true;
  Block names;
  for (const std::string& part : parts) names.push_back(Buffer::copy_of(part));
  for (std::size_t first = 0; first < all.size(); first += match_chunk_rows) {
    const auto rows = all.subspan(first, std::min(match_chunk_rows, all.size() - first));
    const auto part_names = [&](std::uint32_t Row::* field) {
      Values values{Storage::bytes};
      for (const Row& row : rows) values.texts.push_back(names[row.*field].view());
      return encode(values);
    };
    const auto numbers = [&](std::uint32_t Row::* field) {
      Values values{Storage::integers};
      for (const Row& row : rows) values.integers.push_back(row.*field);
      return encode(values);
    };
    const auto constant = [&](std::string_view text) {
      const Buffer padded = Buffer::copy_of(text);
      return encode({.storage = Storage::bytes, .texts = Array<std::string_view>(rows.size(), padded.view())});
    };
    Values scores{Storage::floats};
    for (const Row& row : rows) scores.floats.push_back(row.score);
    blocks_.push_back({part_names(&Row::part), numbers(&Row::row), part_names(&Row::match_part),
                       numbers(&Row::match_row), encode(scores), constant(kind), constant(column)});
  }
}

FrameInfo MatchTable::frame(Job& job) const {
  FrameInfo blank;
  for (const Block& block : blocks_) blank.add_chunk(rows_of(block.front()), blank.homes.size(), job.nodes().front());
  const auto own_block = [](ChunkInput& chunk, const std::vector<Block>& blocks) { return blocks[chunk.number]; };
  const Schema schema{{"part", {Type::text}},         {"row", {Type::integer}},    {"match_part", {Type::text}},
                      {"match_row", {Type::integer}}, {"score", {Type::floating}}, {"kind", {Type::text}},
                      {"column", {Type::text}}};
  return map_chunks<"audit.store_matches">(own_block, blocks_).store(job, {{blank}}, schema).frame;
}

void check_texts(Job& job, const Parts& parts, const TextOptions& checks, Json& report, MatchTable& matches) {
  if (checks.empty()) return;
  TextChecker checker(job, parts, report, matches);
  for (const SimilarColumn& each : checks.similar) {
    const KeyFrame columns = parts.find({&each.column, 1});
    for (std::size_t i = 0; i < columns.columns.size(); ++i) checker.check_similar(columns.only(i), each.similarity);
  }
  for (const OverlapColumn& each : checks.overlap) {
    const KeyFrame columns = parts.find({&each.column, 1});
    for (std::size_t i = 0; i < columns.columns.size(); ++i) checker.check_overlap(columns.only(i), each.words);
  }
}

}  // namespace cleave::core
