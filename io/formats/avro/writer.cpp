#include "io/formats/avro/writer.h"

#include "frame/chunk_format.h"
#include "io/formats/avro/codec.h"
#include "io/formats/avro/container.h"
#include "io/formats/avro/record_encoder.h"

namespace cleave::core::avro {
namespace {

/// A block ends with the record that fills this.
constexpr std::size_t full_block = std::size_t{256} << 10;
/// Fewer bytes wait in their sink for more, since they would not compress well.
constexpr std::size_t small_block = std::size_t{32} << 10;

class AvroWriter final : public FormatWriter {
 public:
  AvroWriter(const WritePlan& plan, std::size_t files) : header_(plan.header), files_(files) {
    const Header header = Header::of(header_);
    codec_ = codec_named(header.codec);
    sync_ = Buffer::copy_of(header.sync);
    if (!plan.copies_records) encoder_.emplace(schema_.emplace(header.schema), plan.schema);
  }

  std::vector<RowBatch> pack(const Block& rows, std::span<const Selection> selections) const override {
    const std::size_t row_bytes = bytes_of(rows) / std::max<std::size_t>(rows_of(rows.front()), 1) + 1;
    if (encoder_) {
      std::vector<Values> columns;
      for (const Buffer& chunk : rows) columns.push_back(decode(chunk));
      return pack_each(selections, 2 * row_bytes,
                       [&](std::uint32_t row, Array<char>& out) { encoder_->append(columns, row, out); });
    }
    return pack_each(selections, row_bytes, [records = ChunkView(rows.front())](std::uint32_t row, Array<char>& out) {
      const std::string_view record = records.text(row);
      copy_padded(out.extend(record.size()), record.data(), record.size());
    });
  }

  std::unique_ptr<Sink> open(const Destination& destination) const override {
    return std::make_unique<AvroSink>(*this, destination);
  }

 private:
  class AvroSink final : public Sink {
   public:
    AvroSink(const AvroWriter& writer, const Destination& destination)
        : writer_(writer), file_(destination, writer.files_) {
      file_.write(writer.header_);
    }

    void append(const RowBatch& batch) override {
      if (batch.is_encoded) {
        flush();
        return write(batch.content);
      }
      gathered_.append(batch.content[0].view());
      rows_ += batch.content[1].as<std::uint64_t>().front();
      if (gathered_.size() >= 2 * small_block) flush();
    }

    Written finish() override {
      flush();
      return file_.finish();
    }

   private:
    void flush() {
      if (rows_ == 0) return;
      Block block;
      writer_.add_block(std::exchange(rows_, 0), std::exchange(gathered_, Array<char>(0)), block);
      write(block);
    }

    void write(const Block& sections) {
      for (const Buffer& section : sections) file_.write(section.view());
    }

    const AvroWriter& writer_;
    OutputFile file_;
    Array<char> gathered_ = Array<char>(0);
    std::uint64_t rows_ = 0;
  };

  /// An encoded batch is whole blocks. Any other is records, and then their count.
  std::vector<RowBatch> pack_each(std::span<const Selection> selections, std::size_t row_bytes,
                                  const auto& append_record) const {
    std::vector<RowBatch> batches;
    for (Selection rows : selections) {
      RowBatch& batch = batches.emplace_back();
      do {
        Array<char> records;
        records.reserve(std::min(rows.size() * row_bytes, full_block + 4 * row_bytes));
        std::uint64_t count = 0;
        while (count < rows.size() && records.size() < full_block) append_record(rows[count++], records);
        rows = rows.subspan(count);
        batch.is_encoded = batch.is_encoded || records.size() >= small_block;
        if (batch.is_encoded) {
          add_block(count, std::move(records), batch.content);
        } else {
          batch.content = {Buffer(std::move(records)), Buffer(Array<std::uint64_t>(1, count))};
        }
      } while (!rows.empty());
    }
    return batches;
  }

  void add_block(std::uint64_t rows, Array<char> records, Block& out) const {
    const Buffer packed = codec_ == Codec::null ? Buffer(std::move(records)) : pack_block(codec_, view_of(records));
    Array<char> head;
    append_number(static_cast<std::int64_t>(rows), head);
    append_number(static_cast<std::int64_t>(packed.size()), head);
    out.insert(out.end(), {Buffer(std::move(head)), packed, sync_});
  }

  std::string header_;
  std::size_t files_;
  Codec codec_ = Codec::null;
  Buffer sync_;
  /// Only where columns are written.
  std::optional<AvroSchema> schema_;
  std::optional<RecordEncoder> encoder_;
};

}  // namespace

std::unique_ptr<FormatWriter> make_avro_writer(const WritePlan& plan, std::size_t files) {
  return std::make_unique<AvroWriter>(plan, files);
}

}  // namespace cleave::core::avro
