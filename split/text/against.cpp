#include "split/text/against.h"

#include <algorithm>

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/keys.h"
#include "split/text/normalizer.h"
#include "split/text/text_index.h"

namespace cleave::core {
namespace {

struct MatchRows {
  static constexpr std::string_view name = "text.match_rows";
  RowSource source;
  Schema schema;
  Against against;
  SetId set = 0;
  Keep keep = Keep::while_room;

  struct IndexedTexts {
    /// The index refers to them, so they must not move.
    std::unique_ptr<KeyTable> texts;
    std::unique_ptr<TextIndex> index;
  };
  std::vector<KeySet> key_sets{};
  std::vector<IndexedTexts> indexes{};
  Reservation held{};

  void setup(Work& work) {
    std::uint64_t bytes = 0;
    for (const auto& [columns, keys] : against.key_tests) {
      Schema fields;
      for (const std::uint32_t column : columns) fields.push_back(schema[column]);
      bytes += key_sets.emplace_back(std::move(fields), keys, against.normalize).memory();
    }
    for (const Against::TextTest& test : against.text_tests) {
      work.throw_if_cancelled();
      auto texts = std::make_unique<KeyTable>(distinct_texts(test.texts));
      auto index =
          test.similarity ? TextIndex::of_similar(*texts, *test.similarity) : TextIndex::of_overlap(*texts, test.words);
      bytes += texts->memory() + index->memory();
      indexes.push_back({std::move(texts), std::move(index)});
    }
    held = {work.budget(), bytes};
  }

  std::vector<Need> needs(std::size_t chunk) const { return source.needs(chunk); }
  std::uint64_t map(Work& work, std::size_t chunk, Block inputs) const {
    const Block columns = source.read(work, chunk, std::move(inputs));
    Array<std::uint32_t> marks(source.frame.layout.rows_in(chunk), 0);
    for (std::size_t test = 0; test < key_sets.size(); ++test) {
      Block key;
      for (const std::uint32_t column : against.key_tests[test].columns) key.push_back(columns[column]);
      std::ranges::transform(marks, key_sets[test].mark(std::move(key)), marks.begin(), std::bit_or());
    }
    Normalizer normalize;
    for (std::size_t test = 0; test < indexes.size(); ++test) {
      const std::uint32_t column = against.text_tests[test].column;
      const Values values = decode(columns[column]);
      const auto matcher = indexes[test].index->matcher();
      for (std::size_t row = 0; row < marks.size(); ++row) {
        work.throw_if_cancelled();
        if (marks[row] == 0 && matcher->matches(normalize(schema[column].type, values, row))) marks[row] = 1;
      }
    }
    work.put(set, chunk, {encode_ids(marks, 1)}, keep);
    return std::ranges::count(marks, 1);
  }
  static void reduce(std::uint64_t& left, std::uint64_t right) { left += right; }
  void serialize(auto& archive) { archive(source, schema, against, set, keep); }
};

}  // namespace

Assignment Against::match(Job& job, const RowSource& source, const Schema& schema, Keep keep) const {
  job.stage("matching");
  FrameInfo marks = KeyFrame{source.frame}.numbers(job.new_set());
  const std::uint64_t matched = run(job, MatchRows{source, schema, *this, marks.set, keep}, marks.homes);
  return Assignment::stored(std::move(marks), {source.frame.layout.rows() - matched, matched});
}

KeyTable distinct_texts(const ListedKeys& column) {
  KeyTable texts;
  Normalizer normalize;
  for (const Block& batch : column.batches) {
    const Values values = decode(batch.front());
    for (std::size_t row = 0; row < values.size(); ++row) {
      const std::string_view text = normalize(column.schema.front().type, values, row);
      if (!text.empty()) texts.intern(text);
    }
  }
  return texts;
}

}  // namespace cleave::core
