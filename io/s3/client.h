#pragma once

// Requests to Amazon S3, or to a store that speaks its protocol.

#include <map>

#include "base/mutex.h"
#include "io/http/http.h"
#include "io/s3/settings.h"
#include "io/s3/xml.h"

namespace cleave::core {

struct S3Path {
  /// Takes "s3://bucket/key", also with one slash after the colon. The bucket is empty if that is no bucket's name.
  static S3Path of(std::string_view url);

  /// One spelling for each object and folder, without a slash at its end.
  std::string url() const;
  /// What the keys in this folder start with.
  std::string prefix() const { return key.empty() || key.ends_with('/') ? key : key + "/"; }

  std::string bucket;
  std::string key{};
};

/// Percent-encodes all but the unreserved characters and those in `kept`, as the signature requires.
std::string uri_encoded(std::string_view text, std::string_view kept = {});

struct S3Request {
  std::string method;
  S3Path path;
  std::map<std::string, std::string> query{};
  /// Only its headers, its body and `is_bulk` count.
  HttpRequest message{};
  /// The name of the root element of a successful answer, if that is XML.
  std::string_view answer_root{};

  /// The bytes must outlast the request.
  S3Request& with_body(std::string_view bytes);
};

/// Where a request goes.
std::string url_of(const S3Request& request, const S3Settings& settings, const std::string& region);

struct S3Answer {
  bool is_success() const { return refusal.empty(); }
  /// Throws "PROBLEM: " and the refusal, if there is one.
  const S3Answer& or_fail(const std::string& problem) const;

  /// Its body is still to be read, unless it is a refusal or XML.
  std::unique_ptr<HttpResponse> response{};
  long status = 0;
  XmlElement document{};
  /// The store's name for a refusal, such as "NoSuchKey". A HEAD gets none.
  std::string code{};
  /// Why it was refused, fit for a message.
  std::string refusal{};
  /// An earlier attempt may have taken effect unseen.
  bool was_repeated = false;
};

/// Thread-safe.
class S3Client {
 public:
  /// The client for the settings as they are now, which a Python program may change between calls.
  static std::shared_ptr<S3Client> current();
  explicit S3Client(S3Settings settings) : settings_(std::move(settings)) {}

  /// One attempt. Throws an HttpFailure if there was no answer, or one that calls for another attempt.
  S3Answer attempt(const S3Request& request);
  /// Tries until the store gives a final answer, which may be a refusal. Otherwise throws an Error that starts with
  /// `problem`.
  S3Answer send(const S3Request& request, const std::string& problem);
  /// A small object's bytes.
  std::string get(const S3Path& path, const std::string& problem);
  unsigned attempts() const { return settings_.attempts; }

 private:
  AwsKeys keys();
  std::string region_of(const std::string& bucket);
  S3Answer exchange(const S3Request& request, const std::string& region, const AwsKeys& keys);
  template <class Attempt>
  auto with_retries(const std::string& problem, Attempt attempt);

  const S3Settings settings_;
  std::atomic<bool> has_answered_ = false;
  Mutex mutex_;
  /// Of the buckets that turned out to be elsewhere than the settings say.
  std::map<std::string, std::string> regions_ GUARDED_BY(mutex_);
  Mutex keys_mutex_;
  std::function<AwsKeys()> key_source_ GUARDED_BY(keys_mutex_);
  /// A search that finds nothing can take seconds, so it is not repeated before then.
  std::chrono::steady_clock::time_point next_search_ GUARDED_BY(keys_mutex_);
};

}  // namespace cleave::core
