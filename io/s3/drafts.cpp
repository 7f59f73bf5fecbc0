#include "io/s3/drafts.h"

#include <deque>
#include <list>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "io/s3/part_bytes.h"
#include "mrtask/runtime/background.h"

namespace cleave::core {
namespace {

/// Tells a receipt from a short file.
constexpr const char* receipt_header = "x-amz-meta-cleave-receipt";
constexpr int receipt_version = 1;

std::string cannot_write(const std::string& name) { return "cannot write " + printable(name); }

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : cat(letter);
  return escaped;
}

struct Receipt {
  std::string key{};
  std::string upload_id{};
  /// Empty until the file is closed.
  std::vector<std::string> etags{};
  std::uint64_t bytes = 0;

  /// Nothing if the draft is a short file. `head` is the answer to a HEAD of it.
  static std::optional<Receipt> read(S3Client& client, const S3Path& draft, const S3Answer& head,
                                     const std::string& problem) try {
    if (head.response->header(receipt_header).empty()) return std::nullopt;
    const Json stored = Json::parse(client.get(draft, problem));
    return Receipt{stored.at("key"), stored.at("upload_id"), stored.at("etags"), stored.at("bytes")};
  } catch (const Json::exception&) {
    fail(problem, ": ", printable(draft.url()), " is damaged");
  }

  void write(S3Client& client, const S3Path& draft, const std::string& problem) const {
    const std::string text = json_text({{"format_version", receipt_version},
                                        {"key", key},
                                        {"upload_id", upload_id},
                                        {"etags", etags},
                                        {"bytes", bytes}});
    S3Request request{"PUT", draft};
    request.message.headers.push_back(cat(receipt_header, ": ", receipt_version));
    client.send(request.with_body(text), problem).or_fail(problem);
  }
};

void abort_upload(S3Client& client, const S3Path& path, const std::string& upload_id, const std::string& problem) {
  const S3Answer answer = client.send({"DELETE", path, {{"uploadId", upload_id}}}, problem);
  if (answer.status != 404) answer.or_fail(problem);
}

void complete_upload(S3Client& client, const S3Path& path, const Receipt& receipt, const std::string& problem) {
  std::string parts = "<CompleteMultipartUpload>";
  for (std::size_t part = 0; part < receipt.etags.size(); ++part)
    parts +=
        cat("<Part><PartNumber>", part + 1, "</PartNumber><ETag>", xml_escaped(receipt.etags[part]), "</ETag></Part>");
  parts += "</CompleteMultipartUpload>";
  S3Request request{"POST", path, {{"uploadId", receipt.upload_id}}};
  request.message.headers.emplace_back("Content-Type: application/xml");
  request.answer_root = "CompleteMultipartUploadResult";
  const S3Answer answer = client.send(request.with_body(parts), problem);
  if (answer.was_repeated && answer.code == "NoSuchUpload") {
    // The attempt whose answer was lost may have completed it.
    const S3Answer head = client.send({"HEAD", path}, problem);
    if (head.is_success() && head.response->header("Content-Length") == cat(receipt.bytes)) return;
  }
  answer.or_fail(problem);
}

/// One file on its way to the store. Destruction breaks off what is being sent, and leaves the draft to be discarded.
class Upload {
 public:
  explicit Upload(const Destination& destination)
      : path_(S3Path::of(destination.path)),
        draft_(S3Path::of(destination.draft)),
        problem_(cannot_write(destination.name)) {
    receipt_.key = path_.key;
  }
  ~Upload() {
    for (Background& part : parts_in_flight_) part.abandon();
  }
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      // A full part waits for the next byte, so that the last part is never empty.
      if (filling_->size() == upload_part_size(etags_.size())) send_part();
      const std::string_view some = bytes.substr(0, upload_part_size(etags_.size()) - filling_->size());
      filling_->append(some);
      size_ += some.size();
      bytes.remove_prefix(some.size());
    }
  }

  /// The step of closing that holds back a writer who is ahead of the network.
  void end_writing() { etags_.empty() ? filling_->wait_for_turn() : send_part(); }

  void finish() {
    if (etags_.empty()) return static_cast<void>(put({"PUT", draft_}, *std::exchange(filling_, nullptr)));
    for (const Background& part : parts_in_flight_) part.wait();
    receipt_.etags.assign(etags_.begin(), etags_.end());
    receipt_.bytes = size_;
    receipt_.write(*client_, draft_, problem_);
  }

 private:
  void send_part() {
    if (!beginning_) beginning_.emplace([this] { begin(); });
    for (; !parts_in_flight_.empty() && parts_in_flight_.front().has_ended(); parts_in_flight_.pop_front())
      parts_in_flight_.front().wait();
    filling_->wait_for_turn();
    std::string& etag = etags_.emplace_back();
    parts_in_flight_.emplace_back(
        [this, &etag, number = etags_.size(), bytes = std::exchange(filling_, std::make_shared<PartBytes>())] {
          beginning_->wait();
          etag = put({"PUT", path_, {{"partNumber", cat(number)}, {"uploadId", receipt_.upload_id}}}, *bytes);
        });
  }

  /// No part is sent before the receipt is stored, so an upload that no receipt leads to holds no bytes.
  void begin() {
    S3Request request{"POST", path_, {{"uploads", ""}}};
    request.answer_root = "InitiateMultipartUploadResult";
    const S3Answer answer = client_->send(request.with_body(""), problem_);
    receipt_.upload_id = answer.or_fail(problem_).document.text_of("UploadId");
    if (receipt_.upload_id.empty()) fail(problem_, ": the store gave the upload no id");
    try {
      receipt_.write(*client_, draft_, problem_);
    } catch (const Error&) {
      abort_upload(*client_, path_, receipt_.upload_id, problem_);
      throw;
    }
    if (answer.was_repeated) abort_unanswered_beginnings();
  }

  /// An attempt whose answer was lost may have begun an upload too. A user who may not list uploads keeps it.
  void abort_unanswered_beginnings() const {
    S3Request request{"GET", {path_.bucket}, {{"prefix", path_.key}, {"uploads", ""}}};
    request.answer_root = "ListMultipartUploadsResult";
    const S3Answer answer = client_->send(request, problem_);
    for (const XmlElement& upload : answer.document.children) {
      const std::string id = upload.text_of("UploadId");
      if (upload.text_of("Key") == path_.key && id != receipt_.upload_id) abort_upload(*client_, path_, id, problem_);
    }
  }

  /// Returns the ETag.
  std::string put(S3Request request, const PartBytes& bytes) const {
    request.message.body_size = bytes.size();
    request.message.read_body = [&bytes](std::uint64_t offset, std::span<char> into) { bytes.read(offset, into); };
    request.message.is_bulk = true;
    return client_->send(request, problem_).or_fail(problem_).response->header("ETag");
  }

  const std::shared_ptr<S3Client> client_ = S3Client::current();
  const S3Path path_;
  const S3Path draft_;
  const std::string problem_;
  Receipt receipt_;
  std::uint64_t size_ = 0;
  std::shared_ptr<PartBytes> filling_ = std::make_shared<PartBytes>();
  /// One for each part that was sent off, which fills it in.
  std::deque<std::string> etags_;
  std::optional<Background> beginning_;
  std::deque<Background> parts_in_flight_;
};

/// The uploads that are being closed in the background, by the folder of their drafts.
class Closings {
 public:
  static Closings& get() {
    static auto& closings = *new Closings;
    return closings;
  }

  /// Throws if an earlier one has failed.
  void add(const std::string& folder, const std::shared_ptr<Upload>& upload) {
    const Lock lock(mutex_);
    std::list<Background>& closings = by_folder_[folder];
    closings.remove_if([](const Background& closing) {
      if (!closing.has_ended()) return false;
      closing.wait();
      return true;
    });
    closings.emplace_back([upload] { upload->finish(); });
  }

  void settle(const std::string& folder) {
    std::list<Background> closings;
    Lock lock(mutex_);
    for (auto own = by_folder_.lower_bound(folder); own != by_folder_.end() && own->first.starts_with(folder);
         own = by_folder_.erase(own))
      closings.splice(closings.end(), own->second);
    lock.unlock();
    for (const Background& closing : closings) closing.wait();
  }

 private:
  Mutex mutex_;
  std::map<std::string, std::list<Background>> by_folder_ GUARDED_BY(mutex_);
};

class DraftWriter final : public FileWriter {
 public:
  explicit DraftWriter(const Destination& destination)
      : upload_(std::make_shared<Upload>(destination)),
        folder_(destination.draft.substr(0, destination.draft.rfind('/'))),
        closes_in_background_(destination.closes_in_background) {}

  void write(std::string_view bytes) override { upload_->write(bytes); }

  void close() override {
    const std::shared_ptr<Upload> upload = std::move(upload_);
    upload->end_writing();
    closes_in_background_ ? Closings::get().add(folder_, upload) : upload->finish();
  }

 private:
  std::shared_ptr<Upload> upload_;
  std::string folder_;
  bool closes_in_background_;
};

}  // namespace

std::unique_ptr<FileWriter> create_s3_draft(const Destination& destination) {
  CLEAVE_ASSERT(!destination.draft.empty());
  return std::make_unique<DraftWriter>(destination);
}

void settle_s3_drafts(const std::string& folder) { Closings::get().settle(folder); }

void commit_s3_draft(const Destination& destination) {
  const auto client = S3Client::current();
  const S3Path path = S3Path::of(destination.path);
  const S3Path draft = S3Path::of(destination.draft);
  const std::string problem = cannot_write(destination.name);
  const S3Answer head = client->send({"HEAD", draft}, problem);
  if (head.status == 404) fail(problem, ": its draft is gone; another run may be writing there");
  if (const auto receipt = Receipt::read(*client, draft, head.or_fail(problem), problem)) {
    complete_upload(*client, path, *receipt, problem);
  } else {
    S3Request copy{"PUT", path};
    copy.message.headers.push_back(cat("x-amz-copy-source: /", draft.bucket, "/", uri_encoded(draft.key, "/")));
    copy.answer_root = "CopyObjectResult";
    client->send(copy.with_body(""), problem).or_fail(problem);
  }
  client->send({"DELETE", draft}, problem).or_fail(problem);
}

void discard_s3_draft(const std::string& draft) {
  const auto client = S3Client::current();
  const S3Path path = S3Path::of(draft);
  const std::string problem = "cannot remove " + printable(draft);
  const S3Answer head = client->send({"HEAD", path}, problem);
  if (head.status == 404) return;
  if (const auto receipt = Receipt::read(*client, path, head.or_fail(problem), problem))
    abort_upload(*client, {path.bucket, receipt->key}, receipt->upload_id, problem);
  client->send({"DELETE", path}, problem).or_fail(problem);
}

}  // namespace cleave::core
