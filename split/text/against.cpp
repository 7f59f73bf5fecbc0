#include "split/text/against.h"

#include <algorithm>

#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/image/image_hashes.h"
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
  /// For each row, 1 if its image has matched. Empty if no images were compared.
  Buffer image_marks{};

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
    const bool has_tests = !key_sets.empty() || !indexes.empty();
    const Block columns = has_tests ? source.read(work, chunk, std::move(inputs)) : Block();
    Array<std::uint32_t> marks(source.frame.layout.rows_in(chunk), 0);
    if (!image_marks.empty())
      std::copy_n(&image_marks.as<std::uint32_t>()[source.frame.layout.starts[chunk]], marks.size(), marks.begin());
    for (std::size_t test = 0; test < key_sets.size(); ++test) {
      Block key;
      for (const std::uint32_t column : against.key_tests[test].columns) key.push_back(columns[column]);
      std::ranges::transform(marks, key_sets[test].mark(std::move(key)), marks.begin(), std::bit_or());
    }
    Normalizer normalize;
    for (std::size_t test = 0; test < indexes.size(); ++test) {
      const std::uint32_t column = against.text_tests[test].column;
      if (may_hold_images(schema[column]) && shows_images(schema[column], columns[column])) {
        if (indexes[test].texts->size() == 0) continue;
        fail("column ", quote(schema[column].name), " holds images, but the column of ", option("against"),
             " does not");
      }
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
  void serialize(auto& archive) { archive(source, schema, against, set, keep, image_marks); }
};

/// Runs the tests of images, and takes them out of the task.
void match_images(Job& job, MatchRows& task) {
  Against& against = task.against;
  Array<std::uint32_t> marks;
  for (Against::TextTest& test : std::exchange(against.text_tests, {})) {
    auto others = test.similarity ? ImageHashes::of(job, test.texts, *test.similarity) : std::nullopt;
    if (!others) {
      // As the other table's were, so that both sides have files' bytes and not their digests.
      if (test.similarity && task.source.table) task.source.reads[test.column].hashes_images = true;
      against.text_tests.push_back(std::move(test));
      continue;
    }
    const Field& field = task.schema[test.column];
    if (!may_hold_images(field))
      fail("the column of ", option("against"), " holds images, but column ", quote(field.name), " does not");
    RowSource column = task.source;
    if (column.table) {
      column.reads = {column.reads[test.column]};
    } else {
      column.columns = {column.columns[test.column]};
    }
    const ImageHashes own = ImageHashes::of(job, std::move(column), field, *test.similarity);
    const Array<std::uint32_t> similar = mark_similar_images(job, own, std::move(*others), *test.similarity);
    marks.resize(similar.size(), 0);
    std::ranges::transform(marks, similar, marks.begin(), std::bit_or());
    // A row with an equal image has matched already.
    std::erase_if(against.key_tests,
                  [&](const auto& keys) { return std::ranges::count(keys.columns, test.column) > 0; });
  }
  task.image_marks = Buffer(std::move(marks));
}

}  // namespace

Assignment Against::match(Job& job, const RowSource& source, const Schema& schema, Keep keep) const {
  FrameInfo marks = KeyFrame{source.frame}.numbers(job.new_set());
  MatchRows task{source, schema, *this, marks.set, keep};
  match_images(job, task);
  job.stage("matching");
  const std::uint64_t matched = run(job, std::move(task), marks.homes);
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
