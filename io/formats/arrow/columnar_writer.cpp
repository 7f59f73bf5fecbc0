#include "io/formats/arrow/columnar.h"

#include <algorithm>

#include "frame/arrow/export.h"
#include "frame/join.h"
#include "io/formats/arrow/metadata/stored_schema.h"
#include "io/formats/arrow/parquet_column.h"

namespace cleave::core {
namespace {

/// A batch of this size is a row group of its own. Smaller ones are gathered, up to a few times as much.
constexpr std::uint64_t group_rows = 65536;
constexpr std::uint64_t group_bytes = std::uint64_t{4} << 20;
constexpr std::uint64_t all_gathered_bytes = std::uint64_t{64} << 20;

struct Target {
  ArrowType type;
  ColumnarNotes notes;
  std::size_t files;
};

/// Encodes one row group for ParquetJoiner. Arrow encodes the columns that are not flat.
Buffer parquet_group(const Target& target, const Block& columns) {
  const std::vector<ArrowType>& types = target.type.children;
  const auto is_flat = [&](std::size_t i) { return is_flat_column(types[i], target.notes, columns[i]); };
  ParquetGroup group(bytes_of(columns) * 3 / 2);
  for (std::size_t first = 0, end = 0; first < columns.size(); first = end) {
    if (is_flat(end++)) {
      add_flat_column(types[first], target.notes, columns[first], group);
      continue;
    }
    ArrowType others{.format = target.type.format, .children = {types[first]}, .shape = target.type.shape};
    while (end < columns.size() && !is_flat(end)) others.children.push_back(types[end++]);
    Released<ArrowArray> batch = ArrayBuilder(others).build(std::span(columns).subspan(first, end - first));
    group.add_columns_of(ArrowModule::get().parquet_file(others, target.notes, &batch).view());
  }
  return std::move(group).finish(rows_of(columns.front()));
}

/// Gathers small batches into larger ones.
class GatheringSink : public Sink {
 public:
  GatheringSink(const Target& target, const Destination& destination)
      : target_(target), file_(destination, target.files) {}

 protected:
  void gather(const RowBatch& batch) {
    gathered_.push_back(batch.content);
    rows_ += rows_of(batch.content.front());
    bytes_ += bytes_of(batch.content) + 256 * batch.content.size();
    if (rows_ >= 4 * group_rows || bytes_ >= std::min(2 * group_bytes, all_gathered_bytes / target_.files)) flush();
  }

  void flush() {
    if (gathered_.empty()) return;
    Block columns;
    for (std::size_t i = 0; i < gathered_.front().size(); ++i) columns.push_back(join_column(gathered_, i));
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
  ParquetSink(const Target& target, const Destination& destination, Buffer empty_file)
      : GatheringSink(target, destination), empty_file_(std::move(empty_file)) {
    file_.write(ParquetJoiner::magic);
  }

  void append(const RowBatch& batch) override {
    if (!batch.is_encoded) return gather(batch);
    flush();
    file_.write(joiner_.add(batch.content.front().view()));
  }

  Written finish() override {
    flush();
    file_.write(joiner_.footer(empty_file_.view()));
    return file_.finish();
  }

 private:
  void write(const Block& columns) override { file_.write(joiner_.add(parquet_group(target_, columns).view())); }

  Buffer empty_file_;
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
  ColumnarWriter(const WritePlan& plan, std::size_t files) : target_{{}, ColumnarNotes::of(plan.format_notes), files} {
    target_.type = ArrowType::of(plan.schema, metadata_for(plan.schema, target_.notes.metadata));
    if (plan.format->name == "parquet")
      empty_file_ = ArrowModule::get().parquet_file(target_.type, target_.notes, nullptr);
  }

  std::vector<RowBatch> pack(const Block& rows, std::span<const Selection> selections) const override {
    std::vector<RowBatch> batches(selections.size());
    for (const Buffer& column : rows) {
      const Block taken = take_each(column, selections);
      for (std::size_t i = 0; i < taken.size(); ++i) batches[i].content.push_back(taken[i]);
    }
    for (std::size_t i = 0; i < batches.size() && empty_file_; ++i) {
      const Block& columns = batches[i].content;
      if (selections[i].size() < group_rows && bytes_of(columns) < group_bytes) continue;
      batches[i] = {.content = {parquet_group(target_, columns)}, .is_encoded = true};
    }
    return batches;
  }

  std::unique_ptr<Sink> open(const Destination& destination) const override {
    if (empty_file_) return std::make_unique<ParquetSink>(target_, destination, *empty_file_);
    return std::make_unique<IpcSink>(target_, destination);
  }

 private:
  Target target_;
  /// Only for Parquet.
  std::optional<Buffer> empty_file_;
};

}  // namespace

std::unique_ptr<FormatWriter> make_columnar_writer(const WritePlan& plan, std::size_t files) {
  return std::make_unique<ColumnarWriter>(plan, files);
}

}  // namespace cleave::core
