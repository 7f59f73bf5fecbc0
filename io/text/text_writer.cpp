// The writer of all line formats: it copies records, or prints typed rows.

#include "base/assert.h"
#include "frame/chunk_format.h"
#include "frame/kernels.h"
#include "io/compress/compression.h"
#include "io/text/line_format.h"

namespace cleave::core {
namespace {

/// A batch of this size compresses about as well alone.
constexpr std::size_t member_bytes = std::size_t{128} << 10;

class TextSink final : public Sink {
 public:
  TextSink(const Destination& destination, std::size_t files, const WritePlan& plan, const Framing& framing)
      : file_(destination, files),
        framing_(framing),
        compression_(plan.format.compression),
        most_gathered_(std::min(8 * member_bytes, (std::size_t{32} << 20) / files)) {
    add(plan.header);
  }

  void append(const RowBatch& batch) override {
    if (!framing_.opening.empty() && !batch.content.front().empty())
      add(std::exchange(has_rows_, true) ? framing_.separator : framing_.opening);
    if (!batch.is_encoded) gathered_.append(batch.content.front().view());
    if (!gathered_.empty() && (batch.is_encoded || gathered_.size() >= most_gathered_)) flush();
    if (!batch.is_encoded) return;
    for (const Buffer& run : batch.content) write(run.view());
  }

  Written finish() override {
    if (!framing_.opening.empty()) add(has_rows_ ? framing_.closing : framing_.empty);
    if (!gathered_.empty() || !started_) flush();
    return file_.finish();
  }

 private:
  void add(std::string_view text) { compression_ == Compression::none ? write(text) : gathered_.append(text); }

  void flush() { write(compress(compression_, view_of(std::exchange(gathered_, Array<char>(0)))).view()); }

  void write(std::string_view bytes) {
    file_.write(bytes);
    started_ = true;
  }

  OutputFile file_;
  Framing framing_;
  Compression compression_;
  std::size_t most_gathered_;
  Array<char> gathered_ = Array<char>(0);
  bool started_ = false;
  bool has_rows_ = false;
};

/// Cuts bytes into one batch for each selection, at the given ends.
std::vector<RowBatch> slice(Array<char> bytes, std::span<const std::size_t> ends) {
  const Buffer all(std::move(bytes));
  std::vector<RowBatch> batches;
  batches.reserve(ends.size());
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    batches.push_back({{all.slice(begin, end - begin)}});
    begin = end;
  }
  return batches;
}

/// The selection that has most rows of the chunk, if they ascend.
const Selection* majority_in_order(std::span<const Selection> selections, std::size_t rows) {
  const auto found = std::ranges::find_if(selections, [rows](Selection own) { return own.size() > rows / 2; });
  if (found == selections.end()) return nullptr;
  std::uint32_t descents = 0;
  for (std::size_t i = 1; i < found->size(); ++i) descents |= (*found)[i] <= (*found)[i - 1] ? 1 : 0;
  return descents == 0 ? &*found : nullptr;
}

std::size_t bytes_of_others(const ChunkView& records, std::span<const Selection> selections, const Selection& own) {
  std::size_t bytes = 0;
  for (const Selection& rows : selections) {
    if (&rows == &own) continue;
    for (const std::uint32_t row : rows) bytes += records.text(row).size();
  }
  return bytes;
}

/// Most records can stay in their chunk and close up, which spares the cache a second copy of it.
std::vector<RowBatch> copy_records(Buffer chunk, std::span<const Selection> selections) {
  const ChunkView records(chunk);
  const std::string_view text(records.text_bytes, records.header.text_bytes);
  const std::span offsets(records.offsets, records.header.texts + std::size_t{1});
  char* const own_bytes = chunk.unshared_data();
  const Selection* staying = own_bytes != nullptr ? majority_in_order(selections, records.header.rows) : nullptr;
  const std::size_t size = staying != nullptr ? bytes_of_others(records, selections, *staying) : text.size();
  Array<char> bytes(size + room_after_texts);
  std::vector<std::size_t> ends;
  char* out = bytes.data();
  for (const Selection& rows : selections) {
    if (&rows != staying) out = gather_texts(text, offsets, rows, out);
    ends.push_back(out - bytes.data());
  }
  CLEAVE_ASSERT(out <= bytes.data() + size);
  std::vector<RowBatch> batches = slice(std::move(bytes), ends);
  if (staying != nullptr) {
    const char* end = gather_texts(text, offsets, *staying, own_bytes + sizeof(ChunkHeader));
    batches[staying - selections.data()].content = {chunk.slice(sizeof(ChunkHeader), end - text.data())};
  }
  return batches;
}

/// Whether the selections are runs of neighbouring records that are long enough to be written from where they lie.
bool are_long_runs(const Buffer& chunk, std::span<const Selection> selections) {
  const std::size_t most_runs = ChunkView(chunk).header.text_bytes / (std::size_t{32} << 10);
  std::size_t runs = 0;
  for (const Selection rows : selections) {
    for (std::size_t i = 0; i < rows.size() && runs <= most_runs; ++i)
      runs += i == 0 || rows[i] != rows[i - 1] + 1 ? 1 : 0;
  }
  return runs <= most_runs;
}

std::vector<RowBatch> share_records(const Buffer& chunk, std::span<const Selection> selections) {
  const ChunkView records(chunk);
  std::vector<RowBatch> batches;
  for (const Selection rows : selections) {
    Block& runs = batches.emplace_back(RowBatch{.is_encoded = true}).content;
    for (std::size_t begin = 0, end = 1; begin < rows.size(); begin = end++) {
      while (end < rows.size() && rows[end] == rows[end - 1] + 1) ++end;
      const std::uint32_t start = records.offsets[rows[begin]];
      runs.push_back(chunk.slice(sizeof(ChunkHeader) + start, records.offsets[rows[end - 1] + 1] - start));
    }
  }
  return batches;
}

class TextWriter final : public FormatWriter {
 public:
  TextWriter(const LineFormat& format, WritePlan plan, std::size_t files)
      : format_(format), plan_(std::move(plan)), framing_(format.framing(plan_)), files_(files) {}

  std::vector<RowBatch> pack(const Block& rows, std::span<const Selection> selections) const override {
    return pack_rows(rows, selections);
  }
  std::vector<RowBatch> pack_for(const Work& /*work*/, Block&& rows, std::span<const Selection> selections,
                                 std::span<const Destination* const> /*destinations*/) const override {
    return pack_rows(std::move(rows), selections);
  }

  std::unique_ptr<Sink> open(const Destination& destination) const override {
    return std::make_unique<TextSink>(destination, files_, plan_, framing_);
  }

 private:
  std::vector<RowBatch> pack_rows(Block rows, std::span<const Selection> selections) const {
    const std::unique_ptr<RowPrinter> printer =
        plan_.copies_records ? format_.make_record_printer(plan_, rows.front()) : format_.make_printer(plan_, rows);
    if (!printer && plan_.format.compression == Compression::none && are_long_runs(rows.front(), selections))
      return share_records(rows.front(), selections);
    std::vector<RowBatch> batches =
        printer ? print_rows(*printer, rows, selections) : copy_records(std::move(rows.front()), selections);
    for (RowBatch& batch : batches) {
      const bool is_plain = plan_.format.compression == Compression::none;
      batch.is_encoded = is_plain || batch.content.front().size() >= member_bytes;
      if (batch.is_encoded && !is_plain)
        batch.content = {compress(plan_.format.compression, batch.content.front().view())};
    }
    return batches;
  }

  std::vector<RowBatch> print_rows(RowPrinter& printer, const Block& rows,
                                   std::span<const Selection> selections) const {
    const Buffer separator = Buffer::copy_of(framing_.separator);
    Array<char> bytes;
    bytes.reserve(plan_.copies_records ? bytes_of(rows) : 3 * bytes_of(rows));
    std::vector<std::size_t> ends;
    std::uint64_t blank_rows = 0;
    for (const Selection selection : selections) {
      for (std::size_t i = 0; i < selection.size(); ++i) {
        // The sink separates one batch from the next.
        if (i > 0 && !separator.empty())
          copy_padded(bytes.extend(separator.size()), separator.data(), separator.size());
        blank_rows += printer.print(selection[i], bytes) ? 0 : 1;
      }
      ends.push_back(bytes.size());
    }
    std::vector<RowBatch> batches = slice(std::move(bytes), ends);
    if (!batches.empty()) batches.front().blank_rows = blank_rows;
    return batches;
  }

  const LineFormat& format_;
  WritePlan plan_;
  Framing framing_;
  std::size_t files_;
};

}  // namespace

std::unique_ptr<FormatWriter> LineFormat::make_writer(const WritePlan& plan, std::size_t files) const {
  return std::make_unique<TextWriter>(*this, plan, files);
}

}  // namespace cleave::core
