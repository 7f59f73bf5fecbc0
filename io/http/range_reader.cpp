#include "io/http/range_reader.h"

#include "base/text.h"

namespace cleave::core {

std::optional<ContentRange> ContentRange::of(const HttpResponse& response) {
  constexpr std::string_view unit = "bytes ";
  const std::string text = response.header("Content-Range");
  const std::size_t dash = text.find('-');
  const std::size_t slash = text.find('/', dash);
  if (response.status() != 206 || !text.starts_with(unit) || slash == std::string::npos) return std::nullopt;
  const auto first = parse_count(text.substr(unit.size(), dash - unit.size()));
  const auto last = parse_count(text.substr(dash + 1, slash - dash - 1));
  const auto size = parse_count(text.substr(slash + 1));
  if (!first || !last || !size || *first > *last || *last >= *size) return std::nullopt;
  return ContentRange{*first, *last + 1, *size};
}

void RangeReader::fail_changed() const { fail(printable(name_), " changed while it was being read"); }

std::size_t RangeReader::read_at(std::uint64_t offset, std::span<char> into) const {
  // A server that cuts every body after a few bytes would otherwise be asked almost without end.
  constexpr std::size_t real_progress = 65536;
  into = into.first(std::min<std::uint64_t>(into.size(), stamp_.size - std::min(offset, stamp_.size)));
  Retries retries(true, attempts_);
  for (std::size_t done = 0; done < into.size();) {
    const std::size_t before = done;
    try {
      const auto response = request(cat("Range: bytes=", offset + done, "-", offset + into.size() - 1));
      // A range of the whole file may be answered as if none had been asked for.
      const bool is_whole = response->status() == 200 && response->header("Content-Length") == cat(stamp_.size);
      const auto range = is_whole ? ContentRange{0, stamp_.size, stamp_.size} : ContentRange::of(*response);
      if (range && range->file_size != stamp_.size) fail_changed();
      if (!range || range->begin != offset + done)
        throw HttpFailure(HttpFailure::lasting, "the server sent other bytes than those asked for");
      // A server may send less than was asked for.
      const std::size_t end = std::min<std::uint64_t>(into.size(), range->end - offset);
      while (done < end) {
        const std::size_t count = response->read(into.subspan(done, end - done));
        if (count == 0) throw HttpFailure(HttpFailure::transient, "the server's answer was cut short");
        done += count;
      }
    } catch (const HttpFailure& failure) {
      if (done - before >= real_progress) retries = Retries(true, attempts_);
      retries.pause_or_fail(failure, "cannot read " + printable(name_));
    }
  }
  return into.size();
}

}  // namespace cleave::core
