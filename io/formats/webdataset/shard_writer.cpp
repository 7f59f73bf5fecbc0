#include <algorithm>
#include <set>

#include "base/text.h"
#include "frame/arrow/opaque_text.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "io/compress/gzip_stream.h"
#include "io/formats/webdataset/webdataset.h"
#include "io/text/records_builder.h"

namespace cleave::core {
namespace {

/// So many bytes compress about as well alone.
constexpr std::size_t least_compressed = std::size_t{128} << 10;

/// The `webdataset` package, and Hugging Face after it, call the key `__key__`.
std::size_t key_place(const Schema& schema) {
  const std::vector<std::string> names = names_of(schema);
  for (const std::string_view name : {std::string_view("__key__"), key_column}) {
    if (const auto place = match_column(names, name)) return *place;
  }
  fail("a sample of a WebDataset takes its name from the column ", quote(key_column),
       ", which is not among those to be written");
}

/// The rows as records, with a member for each cell that is not null.
Buffer print_records(const Schema& schema, Block chunks) {
  const std::size_t keys = key_place(schema);
  std::vector<DataType> types;
  std::vector<Values> columns;
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    const bool is_opaque = schema[i].type.kind == Type::opaque;
    if (is_opaque) chunks[i] = opaque_as_text(schema[i], chunks[i]);
    types.push_back(is_opaque ? DataType{} : schema[i].type);
    columns.push_back(decode(chunks[i]));
  }
  RecordsBuilder records(2 * bytes_of(chunks));
  Array<char> content(0);
  for (std::size_t row = 0; row < columns[keys].size(); ++row) {
    if (is_missing(columns[keys], row)) fail("a row has no ", quote(schema[keys].name), ", so its sample has no name");
    const std::string key = text_of(types[keys], columns[keys], row);
    if (leads_outside(key)) fail("the key ", quote(key), " would name members that lie outside their folder");
    const std::size_t size_before = records.bytes.size();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (i == keys || columns[i].is_null(row)) continue;
      content.clear();
      append_text(types[i], columns[i], row, content);
      append_to_sample({key, {}}, schema[i].name, view_of(content), records.bytes);
    }
    if (records.bytes.size() == size_before)
      fail("the row with the key ", quote(key), " has no other value, so a shard cannot hold it");
    records.end_record({});
  }
  return std::move(records).finish();
}

/// Respelling a key cannot make it equal to one that has another stem.
std::string_view stem_of(std::string_view key) {
  while (key.starts_with("./")) key.remove_prefix(2);
  return key;
}

/// Follows the samples of one shard, and respells each that has the key of the one before it.
struct Neighbours {
  /// Nothing if the record can follow as it is.
  std::optional<Buffer> respelled(std::string_view record) {
    if (std::string key = key_of_record(record); key != last_key) {
      last_key = std::move(key);
      return std::nullopt;
    }
    Array<char> bytes;
    last_key = append_respelled(record, bytes);
    return Buffer(std::move(bytes));
  }

  std::string last_key;
};

/// The samples that one chunk gives a shard.
struct SampleBatch {
  /// Whether these need respelling depends on the batch before, so the sink decides.
  Block leading_records{};
  /// The other samples as runs of bytes, and the key of the last.
  Block body{};
  std::string last_key{};

  /// As the records, an empty buffer, the key and the body.
  RowBatch packed(bool is_compressed) && {
    RowBatch batch{.content = std::move(leading_records), .is_encoded = is_compressed};
    batch.content.insert(batch.content.end(), {Buffer(), Buffer::copy_of(last_key)});
    std::ranges::move(body, std::back_inserter(batch.content));
    return batch;
  }
};

/// Python's tarfile, as the `webdataset` package uses it, reads only the first member of a gzip file.
class ShardSink final : public Sink {
 public:
  ShardSink(const Destination& destination, std::size_t files, bool compresses) : file_(destination, files) {
    if (!compresses) return;
    gzip_.emplace();
    file_.write(GzipStream::opening());
  }

  void append(const RowBatch& batch) override {
    auto next = batch.content.begin();
    for (; !next->empty(); ++next) write(neighbours_.respelled(next->view()).value_or(*next).view());
    const std::string_view last_key = next[1].view();
    if (last_key.empty()) return;
    neighbours_.last_key = last_key;
    if (batch.is_encoded) {
      flush();
      return file_.write(gzip_.value().add(batch.content.back()));
    }
    for (next += 2; next != batch.content.end(); ++next) write(next->view());
  }

  Written finish() override {
    write(tar_ending());
    flush();
    if (gzip_) file_.write(gzip_->closing());
    return file_.finish();
  }

 private:
  void write(std::string_view bytes) {
    if (!gzip_) return file_.write(bytes);
    gathered_.append(bytes);
    if (gathered_.size() >= 2 * least_compressed) flush();
  }

  void flush() {
    if (!gzip_ || gathered_.empty()) return;
    const Buffer plain(std::exchange(gathered_, {}));
    file_.write(gzip_->add(gzip_piece({&plain, 1})));
  }

  OutputFile file_;
  std::optional<GzipStream> gzip_;
  Array<char> gathered_;
  Neighbours neighbours_;
};

class ShardWriter final : public FormatWriter {
 public:
  ShardWriter(WritePlan plan, std::size_t files) : plan_(std::move(plan)), files_(files) {}

  std::vector<RowBatch> pack(const Block& rows, std::span<const Selection> selections) const override {
    const Buffer records = plan_.copies_records ? rows.front() : print_records(plan_.schema, rows);
    std::vector<RowBatch> batches;
    for (const Selection selection : selections) batches.push_back(batch_of(records, selection));
    return batches;
  }

  std::unique_ptr<Sink> open(const Destination& destination) const override {
    return std::make_unique<ShardSink>(destination, files_, plan_.format.compression == Compression::gzip);
  }

 private:
  RowBatch batch_of(const Buffer& chunk, Selection rows) const {
    const ChunkView records(chunk);
    const auto slice = [&](const char* begin, const char* end) {
      return chunk.slice(begin - chunk.data(), end - begin);
    };
    SampleBatch batch;
    std::size_t next = 0;
    for (std::string first_stem; next < rows.size(); ++next) {
      const std::string_view record = records.text(rows[next]);
      const std::string key = key_of_record(record);
      if (next == 0) first_stem = stem_of(key);
      if (stem_of(key) != first_stem) break;
      batch.leading_records.push_back(slice(record.begin(), record.end()));
    }

    Block& body = batch.body;
    Neighbours neighbours;
    for (const std::uint32_t row : rows.subspan(next)) {
      const std::string_view record = records.text(row);
      if (std::optional<Buffer> respelled = neighbours.respelled(record)) {
        body.push_back(std::move(*respelled));
      } else if (!body.empty() && body.back().view().end() == record.begin()) {
        body.back() = slice(body.back().data(), record.end());
      } else {
        body.push_back(slice(record.begin(), record.end()));
      }
    }
    batch.last_key = std::move(neighbours.last_key);
    const bool compresses = plan_.format.compression == Compression::gzip && bytes_of(body) >= least_compressed;
    if (compresses) body = {gzip_piece(body)};
    return std::move(batch).packed(compresses);
  }

  WritePlan plan_;
  std::size_t files_;
};

}  // namespace

void check_sample_columns(const Schema& schema) {
  const std::size_t keys = key_place(schema);
  std::set<std::string> extensions;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (i != keys && !extensions.insert(lower(extension_of_column(schema[i].name))).second)
      fail("two columns would have the extension ", quote(lower(schema[i].name)), ", since WebDataset ignores case");
  }
}

std::unique_ptr<FormatWriter> make_shard_writer(const WritePlan& plan, std::size_t files) {
  return std::make_unique<ShardWriter>(plan, files);
}

}  // namespace cleave::core
