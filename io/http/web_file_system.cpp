// http:// and https://, as input. A URL whose server has ranges, and a way to tell versions apart, is a file. Any other
// is a stream, which is downloaded once.

#include "base/text.h"
#include "io/compress/compression.h"
#include "io/http/range_reader.h"
#include "io/input/stream.h"
#include "io/listing_cache.h"
#include "mrtask/runtime/background.h"

namespace cleave::core {
namespace {

std::string cannot_read(const std::string& url) { return "cannot read " + printable(without_secrets(url)); }

std::string status_problem(long status) {
  return cat("the server answered ", status,
             status == 401 || status == 403   ? ", so it wants a login, or the link has expired"
             : status == 404 || status == 410 ? ", so there is no such file"
                                              : "");
}

HttpRequest request_for(const std::string& url, std::vector<std::string> headers = {}) {
  HttpRequest request{.headers = std::move(headers), .follows_redirects = true, .is_bulk = true};
  for (const char letter : url) request.url += letter == ' ' ? "%20" : std::string(1, letter);
  request.headers.emplace_back("Accept-Encoding: identity");
  return request;
}

std::unique_ptr<HttpResponse> send_once(HttpRequest request) {
  auto response = send_request(std::move(request));
  response->throw_if_transient(status_problem(response->status()));
  return response;
}

/// Empty if the body is the file as it is.
std::string content_encoding(const HttpResponse& response) {
  const std::string encoding = lower(response.header("Content-Encoding"));
  return encoding == "identity" ? "" : encoding;
}

/// What changes when the content does. A weak ETag does not promise the same bytes.
std::string validator_of(const HttpResponse& response) {
  const std::string tag = response.header("ETag");
  return tag.empty() || tag.starts_with("W/") ? response.header("Last-Modified") : tag;
}

/// Servers often call a table `text/html`, so the type alone proves nothing.
void refuse_web_page(const std::string& url, const HttpResponse& response, std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  const std::string text = lower(start.substr(std::min(start.find_first_not_of(" \t\r\n"), start.size())));
  const bool says_html = lower(response.header("Content-Type")).find("html") != std::string::npos;
  const bool has_tag = text.find("<html") != std::string::npos || text.find("<!doctype html") != std::string::npos;
  const bool opens_with_tag = text.starts_with('<') || (text.empty() && start.size() > 64);
  const bool was_sent_away = says_html && !response.redirected_url().empty() && text.find('\n') == std::string::npos &&
                             start.size() < signature_bytes;
  if ((opens_with_tag && (says_html || has_tag)) || was_sent_away) {
    fail(printable(without_secrets(url)),
         " is a web page, perhaps a login page, and not a table; give the link to the file itself");
  }
}

/// A stamp's version is the validator, a line feed, and the URL that redirects led to. Ranges go straight there: that
/// halves the requests, and a second redirect might choose a mirror with other validators.
class WebReader final : public RangeReader {
 public:
  WebReader(std::string url, const FileStamp& stamp)
      : RangeReader(without_secrets(url), stamp, Retries::usual_attempts),
        url_(std::move(url)),
        validator_(stamp.version.substr(0, stamp.version.find('\n'))),
        redirected_url_(stamp.version.substr(std::min(validator_.size() + 1, stamp.version.size()))),
        goes_straight_(!redirected_url_.empty()) {}

 private:
  std::unique_ptr<HttpResponse> request(const std::string& range_header) const override {
    const bool goes_straight = goes_straight_;
    auto response = send_once(request_for(goes_straight ? redirected_url_ : url_, {range_header}));
    if (goes_straight && (response->status() != 206 || validator_of(*response) != validator_)) {
      // Such a link is often signed, and expires.
      goes_straight_ = false;
      response.reset();
      return request(range_header);
    }
    const long status = response->status();
    if (status == 404 || status == 410 || status == 416) fail_changed();
    if (status / 100 != 2) throw HttpFailure(HttpFailure::lasting, status_problem(status));
    if (validator_of(*response) != validator_ || !content_encoding(*response).empty()) fail_changed();
    return response;
  }

  std::string url_;
  std::string validator_;
  std::string redirected_url_;
  mutable std::atomic<bool> goes_straight_;
};

class Body final : public Stream {
 public:
  Body(std::string url, HttpResponse& response, std::string start, std::uint64_t least_size)
      : url_(std::move(url)), response_(response), start_(std::move(start)), least_size_(least_size) {}

  std::size_t read(std::span<char> into) override try {
    const std::size_t count =
        offset_ < start_.size() ? start_.copy(into.data(), into.size(), offset_) : response_.read(into);
    offset_ += count;
    if (count == 0 && offset_ < least_size_)
      throw HttpFailure(HttpFailure::transient, "the server's answer was cut short");
    return count;
  } catch (const HttpFailure& failure) {
    fail(cannot_read(url_), ": ", failure.what(), ", after ", size_text(offset_));
  }

 private:
  std::string url_;
  HttpResponse& response_;
  std::string start_;
  std::uint64_t least_size_;
  std::uint64_t offset_ = 0;
};

/// One GET, whose body must be read in order.
class Download final : public FileReader {
 public:
  /// `announced` is the size that a HEAD gave, or 0.
  Download(const std::string& url, std::uint64_t announced) {
    std::string start;
    for (Retries retries(true); !response_;) {
      try {
        auto response = send_once(request_for(url));
        if (response->status() != 200) throw HttpFailure(HttpFailure::lasting, status_problem(response->status()));
        start = response->text(signature_bytes);
        response_ = std::move(response);
      } catch (const HttpFailure& failure) {
        retries.pause_or_fail(failure, cannot_read(url));
      }
    }
    // libcurl checks a length or chunks. Without either, the body just ends with the connection.
    const bool is_framed =
        !response_->header("Content-Length").empty() || !response_->header("Transfer-Encoding").empty();
    const std::string encoding = content_encoding(*response_);
    const Compression compression = compression_of_bytes(start);
    if (encoding.empty()) refuse_web_page(url, *response_, start);
    body_ = std::make_unique<Body>(url, *response_, std::move(start), is_framed || !encoding.empty() ? 0 : announced);
    if (encoding.empty()) return;
    if (encoding != "gzip" && encoding != "x-gzip" && encoding != "zstd")
      fail(cannot_read(url), ": the server sends it in the encoding ", quote(encoding), ", which cleave lacks");
    // Some servers call a file's own compression an encoding.
    if (compression == Compression::none || compression == compression_of_path(without_secrets(url))) return;
    body_ = decompress(std::move(body_), compression, without_secrets(url));
    encoded_url_ = url;
  }

  std::size_t read_at(std::uint64_t offset, std::span<char> into) const override {
    const std::size_t count = body_->fill(into);
    if (offset == 0 && !encoded_url_.empty())
      refuse_web_page(encoded_url_, *response_, {into.data(), std::min(count, signature_bytes)});
    return count;
  }
  FileStamp stamp() const override { return {}; }

 private:
  std::unique_ptr<HttpResponse> response_;
  std::unique_ptr<Stream> body_;
  /// Set if the first bytes can only be seen once they are decoded.
  std::string encoded_url_;
};

class WebFileSystem final : public FileSystem {
 public:
  FileInfo stat(const std::string& url) override {
    if (const auto known = ListingCache::find_info(url)) return *known;
    for (Retries retries(false);;) {
      try {
        return probe(url);
      } catch (const HttpFailure& failure) {
        retries.pause_or_fail(failure, cannot_read(url));
      }
    }
  }

  std::vector<FolderEntry> list(const std::string& folder, const std::string& /*name*/) override {
    fail(cannot_read(folder), ": a web server's folders cannot be listed");
  }

  std::unique_ptr<FileReader> open(const std::string& url, const std::string& name) override {
    const FileInfo info = stat(url);
    if (info.kind == FileInfo::missing) fail(cannot_read(url), ": ", info.explanation);
    return open_listed(url, name, info.stamp);
  }

  std::unique_ptr<FileReader> open_listed(const std::string& url, const std::string& /*name*/,
                                          const FileStamp& stamp) override {
    if (stamp.version.empty()) return std::make_unique<Download>(url, stamp.size);
    return std::make_unique<WebReader>(url, stamp);
  }

  std::unique_ptr<FileWriter> create(const Destination& destination) override { refuse_to_write(destination.path); }
  void commit(const Destination& destination) override { refuse_to_write(destination.path); }
  void discard(const std::string& /*draft*/) override {}
  bool remove(const std::string& url) override { refuse_to_write(url); }
  void make_folders(const std::string& url, const std::string& /*name*/, std::vector<std::string>& /*made*/) override {
    refuse_to_write(url);
  }

  bool has_latency() const override { return true; }
  void for_each(std::size_t count, const std::function<void(std::size_t)>& body) override {
    constexpr std::size_t requests_at_once = 8;
    for_each_in_background(count, requests_at_once, body);
  }

 private:
  [[noreturn]] static void refuse_to_write(const std::string& url) {
    fail_usage("cannot write ", printable(without_secrets(url)), ": http:// and https:// are only read");
  }

  /// A HEAD comes first, so that a server without ranges starts only one download. It is not enough: a link may be
  /// signed for GET alone, and a server may claim ranges that it ignores.
  static FileInfo probe(const std::string& url) {
    HttpRequest request = request_for(url, {cat("Range: bytes=0-", signature_bytes - 1)});
    FileInfo info{.kind = FileInfo::stream, .identity = url};
    request.method = "HEAD";
    try {
      const auto head = send_request(request);
      if (head->status() == 200 && lower(head->header("Accept-Ranges")) != "bytes") {
        if (content_encoding(*head).empty()) info.stamp.size = parse_count(head->header("Content-Length")).value_or(0);
        return info;
      }
    } catch (const HttpFailure& failure) {
      if (failure.kind != HttpFailure::transient) throw;
    }

    request.method = "GET";
    const auto response = send_once(request);
    const long status = response->status();
    if (status == 404 || status == 410) return {.explanation = status_problem(status)};
    // An empty file has no range at all.
    if (status != 200 && status != 206 && status != 416)
      throw HttpFailure(HttpFailure::lasting, status_problem(status));
    const auto range = ContentRange::of(*response);
    const std::string validator = validator_of(*response);
    if (!range || range->begin != 0 || validator.empty() || !content_encoding(*response).empty()) return info;
    refuse_web_page(url, *response, response->text(signature_bytes));
    info.kind = FileInfo::file;
    info.stamp = {.size = range->file_size, .version = cat(validator, "\n", response->redirected_url())};
    return info;
  }
};

const bool is_registered = [] {
  FileSystem& web = *new WebFileSystem;
  return register_file_system("http", web) && register_file_system("https", web);
}();

}  // namespace
}  // namespace cleave::core
