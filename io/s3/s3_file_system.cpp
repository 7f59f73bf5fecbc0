// s3://. A folder is the keys that start with its name and a slash.

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.h"
#include "io/http/range_reader.h"
#include "io/listing_cache.h"
#include "io/missing.h"
#include "io/s3/drafts.h"
#include "mrtask/runtime/background.h"

namespace cleave::core {
namespace {

std::string cannot_read_object(const std::string& name) { return "cannot read " + printable(name); }

/// Stores differ in where they put the quotes.
std::string bare_etag(std::string etag) {
  std::erase(etag, '"');
  return etag;
}

/// A HEAD and a listing give the time with different precision, so the ETag alone tells the version.
FileInfo object_info(const S3Path& path, const std::string& size, const std::string& etag) {
  const auto bytes = parse_count(size);
  if (!bytes) fail(cannot_read_object(path.url()), ": the store does not tell its size");
  return {FileInfo::file, {.size = *bytes, .version = bare_etag(etag)}, path.url()};
}

FileInfo folder_info(const S3Path& path) { return {FileInfo::folder, {}, path.url()}; }

/// A listing encodes keys as a form does, since XML cannot hold every character.
std::string form_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* const digits = text.data() + at + 1;
    const bool is_escape =
        text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    const char plain = text[at] == '+' ? ' ' : text[at];
    decoded += is_escape ? static_cast<char>(byte) : plain;
    if (is_escape) at += 2;
  }
  return decoded;
}

S3Request listing_request(const S3Path& folder) {
  S3Request request{"GET", {folder.bucket}};
  request.query = {{"delimiter", "/"}, {"encoding-type", "url"}, {"list-type", "2"}, {"prefix", folder.prefix()}};
  request.answer_root = "ListBucketResult";
  return request;
}

bool is_entry(const XmlElement& element) { return element.name == "Contents" || element.name == "CommonPrefixes"; }

void add_entries(const S3Path& folder, const XmlElement& page, std::vector<FolderEntry>& entries) {
  const bool is_encoded = page.text_of("EncodingType") == "url";
  const std::string prefix = folder.prefix();
  for (const XmlElement& element : page.children) {
    if (!is_entry(element)) continue;
    const bool is_object = element.name == "Contents";
    const std::string spelled = element.text_of(is_object ? "Key" : "Prefix");
    const S3Path path{folder.bucket, is_encoded ? form_decoded(spelled) : spelled};
    if (!path.key.starts_with(prefix))
      fail(cannot_read_object(folder.url()), ": the store lists a key that is not in it");
    std::string name = path.key.substr(prefix.size());
    // Consoles and Hadoop mark folders with empty objects.
    if (name.empty() || (is_object && name.ends_with("_$folder$"))) continue;
    const bool is_folder = name.ends_with('/');
    if (is_folder) name.pop_back();
    if (name.empty())
      fail(cannot_read_object(folder.url()), ": the keys that start with ", quote(path.key),
           " have two slashes in a row; name such files one by one");
    entries.push_back(
        {name, is_folder ? folder_info(path) : object_info(path, element.text_of("Size"), element.text_of("ETag"))});
  }
}

/// Some tools mark a folder with an empty object of the folder's own name.
void drop_folder_marks(std::vector<FolderEntry>& entries) {
  std::set<std::string> folders;
  for (const auto& [name, info] : entries) {
    if (info.kind == FileInfo::folder) folders.insert(name);
  }
  std::erase_if(entries, [&](const FolderEntry& entry) {
    return entry.info.kind == FileInfo::file && entry.info.stamp.size == 0 && folders.contains(entry.name);
  });
}

class ObjectReader final : public RangeReader {
 public:
  ObjectReader(const std::shared_ptr<S3Client>& client, S3Path path, const std::string& name, const FileStamp& stamp)
      : RangeReader(name, stamp, client->attempts()), client_(client), path_(std::move(path)), etag_(stamp.version) {}

 private:
  std::unique_ptr<HttpResponse> request(const std::string& range_header) const override {
    S3Request get{"GET", path_};
    get.message.headers = {range_header};
    if (!etag_.empty()) get.message.headers.push_back(cat("If-Match: \"", etag_, "\""));
    get.message.is_bulk = true;
    S3Answer answer = client_->attempt(get);
    if (answer.status == 404 || answer.status == 412 || answer.status == 416) fail_changed();
    if (!answer.is_success()) throw HttpFailure(HttpFailure::lasting, answer.refusal);
    // Not every store heeds the condition.
    const std::string etag = bare_etag(answer.response->header("ETag"));
    if (!etag_.empty() && !etag.empty() && etag != etag_) fail_changed();
    return std::move(answer.response);
  }

  std::shared_ptr<S3Client> client_;
  S3Path path_;
  std::string etag_;
};

class S3FileSystem final : public FileSystem {
 public:
  /// Asks for an object and for a folder at the same time. Only the listing's answer says why access is denied.
  FileInfo stat(const std::string& url) override {
    const S3Path path = S3Path::of(url);
    if (path.bucket.empty()) return {.explanation = "that is no bucket's name"};
    if (const auto known = ListingCache::find_info(url)) return *known;
    const auto client = S3Client::current();
    const std::string problem = "cannot reach " + printable(url);
    const bool may_be_object = path.key != path.prefix();
    S3Request first_key = listing_request(path);
    first_key.query["max-keys"] = "1";
    S3Answer listing;
    S3Answer head;
    for_each(may_be_object ? 2 : 1, [&](std::size_t which) {
      which == 0 ? listing = client->send(first_key, problem) : head = client->send({"HEAD", path}, problem);
    });

    const bool is_folder =
        listing.is_success() && (path.key.empty() || std::ranges::any_of(listing.document.children, is_entry) ||
                                 listing.document.text_of("IsTruncated") == "true");
    if (may_be_object && head.is_success()) {
      const FileInfo object = object_info(path, head.response->header("Content-Length"), head.response->header("ETag"));
      if (object.stamp.size > 0 || !is_folder) return object;
    }
    if (is_folder) return folder_info(path);
    if (listing.code == "NoSuchBucket") return {.explanation = "there is no such bucket"};
    if (head.status == 404 || (!may_be_object && listing.is_success())) return {};
    // Whoever may not list is not told that an object is missing.
    if (listing.code == "AccessDenied")
      return {.why_missing = std::errc::permission_denied, .explanation = listing.refusal};
    listing.or_fail(problem);
    fail(problem, ": ", head.status == 403 ? "access is denied" : head.refusal);
  }

  std::vector<FolderEntry> list(const std::string& url, const std::string& name) override {
    if (auto known = ListingCache::find_entries(url)) return std::move(*known);
    const auto client = S3Client::current();
    const S3Path folder = S3Path::of(url);
    std::vector<FolderEntry> entries;
    for (S3Request request = listing_request(folder);; throw_if_abandoned()) {
      const S3Answer page = client->send(request, cannot_read_object(name));
      add_entries(folder, page.or_fail(cannot_read_object(name)).document, entries);
      if (page.document.text_of("IsTruncated") != "true") break;
      const std::string token = page.document.text_of("NextContinuationToken");
      if (token.empty() || std::exchange(request.query["continuation-token"], token) == token)
        fail(cannot_read_object(name), ": the store lists only some of its keys");
    }
    drop_folder_marks(entries);
    ListingCache::remember(url, entries);
    return entries;
  }

  std::unique_ptr<FileReader> open(const std::string& url, const std::string& name) override {
    const FileInfo info = stat(url);
    if (info.kind != FileInfo::file)
      fail(cannot_read_object(name), ": ", info.kind == FileInfo::folder ? "it is a folder" : why_missing(info));
    return open_listed(url, name, info.stamp);
  }

  std::unique_ptr<FileReader> open_listed(const std::string& url, const std::string& name,
                                          const FileStamp& stamp) override {
    return std::make_unique<ObjectReader>(S3Client::current(), S3Path::of(url), name, stamp);
  }

  std::unique_ptr<FileWriter> create(const Destination& destination) override { return create_s3_draft(destination); }
  void settle(const std::string& folder) override { settle_s3_drafts(folder); }
  void commit(const Destination& destination) override { commit_s3_draft(destination); }
  void discard(const std::string& draft) override { discard_s3_draft(draft); }

  void write_whole(const Destination& destination, std::string_view bytes) override {
    constexpr std::size_t longest_single_put = std::size_t{64} << 20;
    if (bytes.size() > longest_single_put) return FileSystem::write_whole(destination, bytes);
    const std::string problem = "cannot write " + printable(destination.name);
    S3Client::current()
        ->send(S3Request{"PUT", S3Path::of(destination.path)}.with_body(bytes), problem)
        .or_fail(problem);
  }

  /// A DELETE does not say whether there was an object, and leaves a mark in a bucket with versions.
  bool remove(const std::string& url) override {
    const auto client = S3Client::current();
    const S3Path path = S3Path::of(url);
    const std::string problem = "cannot remove " + printable(url);
    if (path.key.empty() || client->send({"HEAD", path}, problem).status == 404) return false;
    client->send({"DELETE", path}, problem).or_fail(problem);
    return true;
  }

  bool has_latency() const override { return true; }
  void for_each(std::size_t count, const std::function<void(std::size_t)>& body) override {
    constexpr std::size_t requests_at_once = 24;
    for_each_in_background(count, requests_at_once, body);
  }
  std::string real_path(const std::string& url) override { return S3Path::of(url).url(); }
};

const bool is_s3_registered = register_file_system("s3", *new S3FileSystem);

}  // namespace
}  // namespace cleave::core
