#include "io/formats/arrow/columnar.h"

#include <algorithm>

#include "base/text.h"
#include "frame/arrow/export.h"
#include "frame/join.h"
#include "io/formats/arrow/metadata/stored_schema.h"
#include "io/formats/arrow/pages/leaf_writer.h"
#include "io/formats/arrow/parquet_column.h"

namespace cleave::core {
namespace {

/// A batch of this size is a row group of its own. Smaller ones are gathered, up to a few times as much.
constexpr std::uint64_t full_group_rows = 65536;
constexpr std::uint64_t full_group_bytes = std::uint64_t{4} << 20;
constexpr std::uint64_t all_gathered_bytes = std::uint64_t{64} << 20;

/// A leaf of a column that comes as it was stored.
struct StoredLeaf {
  Leaf leaf;
  ColumnarNotes::Leaf style;
};

/// A batch has the sections of the stored leaves, and then a chunk of each other column.
struct Target {
  explicit Target(const WritePlan& plan) : notes(ColumnarNotes::of(plan.format_notes)) {
    type = ArrowType::of(plan.schema, metadata_for(plan.schema, notes.metadata));
    if (plan.format->name == "parquet") empty_file = ArrowModule::get().parquet_file(type, notes, nullptr);
    if (plan.stored_columns.empty()) return;
    for (Leaf& leaf : ArrowModule::get().leaves_of(*empty_file).first) {
      const ColumnarNotes::Leaf style = notes.leaf(join(leaf.path, "."));
      if (std::ranges::binary_search(plan.stored_columns, leaf.field)) leaves.push_back({std::move(leaf), style});
    }
  }

  static LeafRows leaf_in(const Block& batch, std::size_t leaf) {
    return LeafRows::of(std::span(batch).subspan(leaf * LeafRows::sections));
  }
  std::size_t first_chunk() const { return leaves.size() * LeafRows::sections; }
  std::size_t rows_in(const Block& batch) const {
    return leaves.empty() ? rows_of(batch.front()) : leaf_in(batch, 0).rows(leaves.front().leaf);
  }

  ColumnarNotes notes;
  ArrowType type;
  /// Only for Parquet.
  std::optional<Buffer> empty_file;
  std::vector<StoredLeaf> leaves;
  std::size_t files = 1;
};

/// Encodes one row group for ParquetJoiner. Arrow encodes the chunks that are not flat.
Buffer parquet_group(const Target& target, const Block& batch) {
  const std::vector<ArrowType>& types = target.type.children;
  const std::size_t rows = target.rows_in(batch);
  ParquetGroup group(bytes_of(batch) * (target.leaves.empty() ? 12 : 9) / 8);
  std::size_t leaf = 0;
  const auto is_stored = [&](std::size_t column) {
    return leaf < target.leaves.size() && target.leaves[leaf].leaf.field == column;
  };
  for (std::size_t column = 0, chunk = target.first_chunk(); column < types.size();) {
    ArrowType others{.format = target.type.format, .shape = target.type.shape};
    while (column < types.size() && !is_stored(column) &&
           !is_flat_column(types[column], target.notes, batch[chunk + others.children.size()]))
      others.children.push_back(types[column++]);
    if (!others.children.empty()) {
      Released<ArrowArray> built = ArrayBuilder(others).build(std::span(batch).subspan(chunk, others.children.size()));
      group.add_columns_of(ArrowModule::get().parquet_file(others, target.notes, &built).view());
      chunk += others.children.size();
      continue;
    }
    if (!is_stored(column)) add_flat_column(types[column], target.notes, batch[chunk++], group);
    for (; is_stored(column); ++leaf)
      add_leaf(target.leaves[leaf].leaf, target.leaves[leaf].style, Target::leaf_in(batch, leaf), group);
    ++column;
  }
  return std::move(group).finish(rows);
}

/// Gathers small batches into larger ones.
class GatheringSink : public Sink {
 public:
  GatheringSink(const Target& target, const Destination& destination)
      : target_(target), file_(destination, target.files) {}

 protected:
  void gather(const RowBatch& batch) {
    gathered_.push_back(batch.content);
    rows_ += target_.rows_in(batch.content);
    bytes_ += bytes_of(batch.content) + 256 * batch.content.size();
    if (rows_ >= 4 * full_group_rows || bytes_ >= std::min(2 * full_group_bytes, all_gathered_bytes / target_.files))
      flush();
  }

  void flush() {
    if (gathered_.empty()) return;
    Block columns;
    for (std::size_t leaf = 0; leaf < target_.leaves.size(); ++leaf) {
      std::vector<LeafRows> all;
      for (const Block& batch : gathered_) all.push_back(Target::leaf_in(batch, leaf));
      join_rows(target_.leaves[leaf].leaf, all).append_to(columns);
    }
    for (std::size_t i = target_.first_chunk(); i < gathered_.front().size(); ++i)
      columns.push_back(join_column(gathered_, i));
    gathered_.clear();
    rows_ = bytes_ = 0;
    write(columns);
  }

  const Target& target_;
  OutputFile file_;

 private:
  virtual void write(const Block& columns) = 0;

  std::vector<Block> gathered_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
};

class ParquetSink final : public GatheringSink {
 public:
  ParquetSink(const Target& target, const Destination& destination) : GatheringSink(target, destination) {
    file_.write(ParquetJoiner::magic);
  }

  void append(const RowBatch& batch) override {
    if (!batch.is_encoded) return gather(batch);
    flush();
    file_.write(joiner_.add(batch.content.front().view()));
  }

  Written finish() override {
    flush();
    file_.write(joiner_.footer(target_.empty_file->view()));
    return file_.finish();
  }

 private:
  void write(const Block& columns) override { file_.write(joiner_.add(parquet_group(target_, columns).view())); }

  ParquetJoiner joiner_;
};

class IpcSink final : public GatheringSink {
 public:
  IpcSink(const Target& target, const Destination& destination)
      : GatheringSink(target, destination), writer_(ArrowModule::get().open_ipc(target.type, file_)) {}

  void append(const RowBatch& batch) override { gather(batch); }

  Written finish() override {
    flush();
    Released<ArrowArray> dictionaries = builder_.build({});
    writer_->close(dictionaries);
    return file_.finish();
  }

 private:
  void write(const Block& columns) override {
    Released<ArrowArray> batch = builder_.build(columns);
    writer_->write(batch);
  }

  /// One builder for all batches, since they share the file's dictionaries.
  ArrayBuilder builder_{target_.type};
  std::unique_ptr<IpcWriter> writer_;
};

class ColumnarWriter final : public FormatWriter {
 public:
  ColumnarWriter(const WritePlan& plan, std::size_t files) : target_(plan) { target_.files = files; }

  std::vector<RowBatch> pack(const Block& rows, std::span<const Selection> selections) const override {
    std::vector<RowBatch> batches(selections.size());
    for (RowBatch& batch : batches) batch.content.reserve(rows.size());
    for (std::size_t leaf = 0; leaf < target_.leaves.size(); ++leaf) {
      const auto& [own, style] = target_.leaves[leaf];
      const std::vector<LeafRows> taken = take_each(own, Target::leaf_in(rows, leaf), selections, style.has_dictionary);
      for (std::size_t i = 0; i < taken.size(); ++i) taken[i].append_to(batches[i].content);
    }
    for (const Buffer& column : std::span(rows).subspan(target_.first_chunk())) {
      const Block taken = take_each(column, selections);
      for (std::size_t i = 0; i < taken.size(); ++i) batches[i].content.push_back(taken[i]);
    }
    for (std::size_t i = 0; i < batches.size() && target_.empty_file; ++i) {
      const Block& columns = batches[i].content;
      if (selections[i].size() < full_group_rows && bytes_of(columns) < full_group_bytes) continue;
      batches[i] = {.content = {parquet_group(target_, columns)}, .is_encoded = true};
    }
    return batches;
  }

  std::unique_ptr<Sink> open(const Destination& destination) const override {
    if (target_.empty_file) return std::make_unique<ParquetSink>(target_, destination);
    return std::make_unique<IpcSink>(target_, destination);
  }

 private:
  Target target_;
};

}  // namespace

std::vector<std::uint64_t> parquet_forms(const WritePlan& plan) {
  const Target target(plan);
  if (!target.empty_file) return {};
  auto [leaves, forms] = ArrowModule::get().leaves_of(*target.empty_file);
  for (const Leaf& leaf : leaves) {
    if (!is_page_codec(target.notes.leaf(join(leaf.path, ".")).codec)) forms[leaf.field] = 0;
  }
  return forms;
}

std::unique_ptr<FormatWriter> make_columnar_writer(const WritePlan& plan, std::size_t files) {
  return std::make_unique<ColumnarWriter>(plan, files);
}

}  // namespace cleave::core
