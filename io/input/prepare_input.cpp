
#include "base/assert.h"
#include "base/hash.h"
#include "base/text.h"
#include "io/compress/compression.h"
#include "io/input/foreign.h"
#include "io/input/input.h"
#include "io/input/stream.h"
#include "io/table/input_checksum.h"
#include "io/text/records.h"

namespace cleave::core {
namespace {

/// A stream whose first bytes have been looked at.
class PeekedStream final : public Stream {
 public:
  explicit PeekedStream(std::unique_ptr<Stream> source) : source_(std::move(source)), start_(signature_bytes, 0) {
    start_.resize(source_->fill(start_));
  }
  std::string_view start() const { return start_; }

  std::size_t read(std::span<char> into) override {
    if (handed_ == start_.size()) return start_.size() < signature_bytes ? 0 : source_->read(into);
    const std::size_t count = start_.copy(into.data(), into.size(), handed_);
    handed_ += count;
    return count;
  }

 private:
  std::unique_ptr<Stream> source_;
  std::string start_;
  std::size_t handed_ = 0;
};

/// The last quote that opens or closes a field. Doubled quotes do neither, and one at either end may be half a pair.
const char* last_single_quote(std::string_view bytes) {
  for (std::size_t last = bytes.rfind('"'); last != std::string_view::npos;) {
    const std::size_t before = bytes.find_last_not_of('"', last);
    if (before == std::string_view::npos) break;
    if ((last - before) % 2 == 1 && last + 1 < bytes.size()) return &bytes[last];
    last = bytes.rfind('"', before);
  }
  return nullptr;
}

bool has_odd_quotes(std::string_view bytes) {
  std::uint8_t count = 0;
  for (const char letter : bytes) count += letter == '"' ? 1 : 0;
  return count % 2 == 1;
}

/// Notices an endless record while it is unpacked, long before it could fill the disk.
class RecordWatch {
 public:
  RecordWatch(bool quotes, char closer) : quotes_(quotes), closer_(closer) {}

  bool is_endless_with(std::string_view bytes) {
    const auto has = [bytes](char letter) { return bytes.find(letter) != std::string_view::npos; };
    const bool has_record_end = closer_ != 0 ? has(closer_) : has('\n') || has('\r');
    since_record_end_ = has_record_end ? 0 : since_record_end_ + bytes.size();
    if (const auto* quote = quotes_ ? last_single_quote(bytes) : nullptr) {
      const auto is_boundary = [](char letter) {
        return std::string_view(",;\t|\r\n").find(letter) != std::string_view::npos;
      };
      // A quote with a boundary on both sides may open or close a field. The count of quotes so far tells which.
      const bool is_odd = has_odd_quotes_ != has_odd_quotes({bytes.begin(), quote + 1});
      in_quotes_ = is_boundary(bytes[bytes.find_last_not_of('"', quote - bytes.begin())]) &&
                   (is_odd || (!is_boundary(quote[1]) && quote[1] != ' '));
      since_quote_ = 0;
    } else {
      since_quote_ += bytes.size();
    }

    if (quotes_) has_odd_quotes_ ^= has_odd_quotes(bytes);
    return since_record_end_ > longest_record || (in_quotes_ && since_quote_ > longest_record);
  }

 private:
  bool quotes_;
  char closer_;
  bool in_quotes_ = false;

  std::uint64_t since_record_end_ = 0;
  std::uint64_t since_quote_ = 0;
  bool has_odd_quotes_ = false;
};

class Preparer {
 public:
  Preparer(Work& work, const ReadOptions& options, const SpoolWatcher& meanwhile)
      : work_(work), options_(options), meanwhile_(meanwhile) {}

  std::vector<Input> prepare(Input input) const {
    if (input.is_prepared) return {std::move(input)};
    if (input.is_stream) return unpack(input, open_stream(work_, input));
    Array<char> start;
    InputBytes(work_, input).append(0, signature_bytes, start);
    if (compression_of(input, view_of(start)) == Compression::zip) return unzip(input);
    settle_format(input, view_of(start));
    if (compression_of(input, view_of(start)) == Compression::none &&
        (options_.encoding.empty() || input.format->is_binary))
      return {std::move(input)};
    return unpack(input, open_stream(work_, input));
  }

 private:
  static Compression compression_of(const Input& input, std::string_view start) {
    const Compression found = compression_of_bytes(start);
    if (found == Compression::none && !start.empty() && compression_of_path(input.label) != Compression::none) {
      fail(printable(input.name), " is damaged, or is not compressed as its name says");
    }
    return found;
  }

  void settle_format(Input& input, std::string_view start) const {
    const auto named = options_.format ? options_.format : FileFormat::of_path(input.label);
    const TableFormat* recognised = format_of_bytes(start);
    if (recognised == nullptr && !options_.format) refuse_foreign_file(input.name, start);
    input.format.format = named ? named->format : recognised != nullptr ? recognised : FileFormat{}.format;
    input.format.format = input.format->reader_of(start, options_);
    // Such a file may be a single line, which the wrong format would take for a header.
    if (!options_.format && recognised != nullptr && recognised->record_closer != 0 &&
        recognised->family != input.format->family) {
      fail(printable(input.name), " is not ", input.format->name, ", as its name says; add ",
           option("format", recognised->name));
    }
  }

  std::vector<Input> unpack(Input input, std::unique_ptr<Stream> source) const {
    bool is_spooling_text = false;
    auto stored = std::make_unique<ChecksummedStream>(std::move(source));
    ChecksummedStream& stored_bytes = *stored;
    auto stream = std::make_unique<PeekedStream>(std::move(stored));
    const Compression compression = compression_of(input, stream->start());
    if (compression == Compression::zip) return unzip(spool(input, *stream, &stored_bytes, false));
    if (compression != Compression::none) {
      std::unique_ptr<Stream> unpacked = decompress(std::move(stream), compression, input.name);
      // A wait for a pipe could not be broken off from here, and a thread does not pay for a small file.
      if (work_.threads() > 1 && !input.is_stream && input.size() > Input::spool_block && options_.enough_lines == 0)
        unpacked = read_in_background(std::move(unpacked), [&] { return is_spooling_text && meanwhile_(input); });
      stream = std::make_unique<PeekedStream>(std::move(unpacked));
    }
    settle_format(input, stream->start());
    if (input.format->takes_compression && compression == Compression::gzip) input.format.compression = compression;
    if (input.format->is_binary) return {spool(input, *stream, &stored_bytes, false)};
    if (!options_.encoding.empty())
      stream = std::make_unique<PeekedStream>(transcode(std::move(stream), options_.encoding, input.name));
    settle_format(input, stream->start());
    input.format.compression = compression;
    is_spooling_text = true;
    return {spool(input, *stream, &stored_bytes, true)};
  }

  /// The text of the table in a zip, if a format keeps its tables in zips and this is one.
  std::optional<Input> transcribe(Input zip) const {
    for (const TableFormat* format : all_formats()) {
      const std::unique_ptr<Stream> text = format->transcribe(work_, zip, options_);
      if (!text) continue;
      zip.origin = FileFormat{format};
      zip.format = {format->written_as};
      // The checksum is that of the zip, which a spooled one has already.
      if (!zip.is_spooled) zip.content = ChecksummedStream(open_stream(work_, zip)).finish();
      return spool(zip, *text, nullptr, false);
    }
    return std::nullopt;
  }

  std::vector<Input> unzip(const Input& zip) const {
    if (std::optional<Input> text = transcribe(zip)) return {std::move(*text)};
    std::vector<Input> members;
    ArchiveModule::get().for_each_member(
        InputBytes(work_, zip), [&](const std::string& name, std::unique_ptr<Stream> content) {
          if (name == "[Content_Types].xml" || name == "mimetype")
            fail(printable(zip.name), " is a document, or a damaged workbook; save its table as CSV");
          refuse_lakehouse_member(zip.name, name);
          if (!is_data_file(name)) return;
          if (compression_of_path(name) == Compression::zip)
            fail(printable(zip.name), " holds another zip, ", printable(name), "; unpack it first");
          Input member = zip;
          member.name = cat(zip.name, "/", name);
          member.label = cat(zip.label, "/", name);
          member.id = unique_number();
          std::ranges::move(unpack(std::move(member), std::move(content)), std::back_inserter(members));
        });
    if (members.empty()) fail("there is no data file in ", printable(zip.name));
    std::ranges::sort(members, {}, &Input::label);
    return members;
  }

  Input spool(Input& input, Stream& stream, ChecksummedStream* stored_bytes, bool is_text) const {
    input.is_spooled = true;
    input.spooled_size = 0;
    input.spooled_blocks.clear();
    Array<char> block(Input::spool_block);
    const char closer = input.format->record_closer;
    RecordWatch watch(options_.quotes && input.format->has_text_cells, closer);
    std::uint64_t lines = 0;
    while (const std::size_t count = stream.fill(block)) {
      work_.throw_if_cancelled();
      const std::string_view bytes(block.data(), count);
      if (is_text && watch.is_endless_with(bytes)) fail(printable(input.name), ": ", long_record_problem());
      CLEAVE_ASSERT(input.spooled_size % Input::spool_block == 0);
      input.spooled_blocks.push_back(work_.spill()->append(bytes));
      input.spooled_size += count;
      if (is_text && options_.enough_lines > 0) lines += std::ranges::count(bytes, closer != 0 ? closer : '\n');
      if (count < block.size() || (lines > options_.enough_lines && input.spooled_blocks.size() > 4)) break;
    }
    if (stored_bytes != nullptr && options_.enough_lines == 0) input.content = stored_bytes->finish();
    return input;
  }

  Work& work_;
  const ReadOptions& options_;
  const SpoolWatcher& meanwhile_;
};

}  // namespace

std::vector<Input> prepare_input(Work& work, Input input, const ReadOptions& options, const SpoolWatcher& meanwhile) {
  return Preparer(work, options, meanwhile).prepare(std::move(input));
}

}  // namespace cleave::core
