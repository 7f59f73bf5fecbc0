#include "io/s3/client.h"

#include <algorithm>
#include <utility>

#include "base/module.h"
#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::string_view letters_and_digits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
/// A page of a thousand keys of the greatest length, each byte encoded, takes about 3 MiB.
constexpr std::size_t longest_answer = std::size_t{16} << 20;
constexpr auto pause_between_searches = std::chrono::minutes(1);
/// Some come with the status 400, and some inside a 200.
constexpr std::string_view transient_codes[] = {"InternalError",  "OperationAborted",   "RequestTimeout",
                                                "IncompleteBody", "SlowDown",           "ServiceUnavailable",
                                                "Throttling",     "ThrottlingException"};

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && text.find_first_not_of(cat(letters_and_digits, punctuation)) == std::string_view::npos;
}

/// Follows the steps `.` and `..` as a path does, but never out of the bucket. libcurl signs no path that has them.
std::string without_dots(std::string_view key) {
  std::vector<std::string> steps;
  for (const std::string& step : split_at(key, '/')) {
    if (step == ".." && !steps.empty()) steps.pop_back();
    if (step != "." && step != "..") steps.push_back(step);
  }
  return join(steps, "/");
}

/// A store's own words may quote the request.
std::string without_keys(std::string text, const AwsKeys& keys) {
  for (const std::string& secret : {keys.token, keys.secret, keys.id}) {
    for (std::size_t at = 0; !secret.empty() && (at = text.find(secret, at)) != std::string::npos; at += 3)
      text.replace(at, secret.size(), "***");
  }
  return text;
}

std::string refusal_of(const S3Answer& answer, const AwsKeys& keys) {
  constexpr std::size_t longest_shown = 240;
  std::string words = without_keys(answer.document.text_of("Message"), keys).substr(0, longest_shown);
  if (words.ends_with('.')) words.pop_back();
  const std::string code = without_keys(answer.code, keys).substr(0, longest_shown);
  std::string text = code.empty() ? cat("the store answered ", answer.status)
                                  : printable(cat(words, words.empty() ? "" : " ", "(", code, ")"));
  if (keys.id.empty() && (answer.status == 401 || answer.status == 403))
    text += "; no AWS keys were found, so set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
  return text;
}

/// The region that a refusal sends the request to, or nothing.
std::string region_named_in(const S3Answer& answer) {
  if (answer.status != 301 && answer.status != 307 && answer.status != 400) return {};
  std::string region = answer.response->header("x-amz-bucket-region");
  if (region.empty()) region = answer.document.text_of("Region");
  return is_made_of(region, "-_") ? region : "";
}

}  // namespace

S3Path S3Path::of(std::string_view url) {
  url.remove_prefix(url.find(':') + 1);
  url.remove_prefix(std::min(url.find_first_not_of('/'), url.size()));
  const std::string_view bucket = url.substr(0, url.find('/'));
  if (bucket.find_first_of(":@") != std::string_view::npos)
    fail_usage(
        "an s3:// URL holds only a bucket and a key; give the rest in AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and "
        "AWS_SECRET_ACCESS_KEY");
  if (!is_made_of(bucket, ".-_") || bucket.starts_with('.')) return {};
  return {std::string(bucket), without_dots(url.substr(std::min(bucket.size() + 1, url.size())))};
}

std::string S3Path::url() const {
  std::string text = cat("s3://", bucket, "/", key);
  if (text.ends_with('/')) text.pop_back();
  return text;
}

std::string uri_encoded(std::string_view text, std::string_view kept) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  const std::string plain = cat(letters_and_digits, "-._~", kept);
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    encoded += plain.find(letter) != std::string::npos ? cat(letter) : cat('%', hex[byte / 16], hex[byte % 16]);
  }
  return encoded;
}

S3Request& S3Request::with_body(std::string_view bytes) {
  message.body_size = bytes.size();
  message.read_body = [bytes](std::uint64_t offset, std::span<char> into) {
    bytes.copy(into.data(), into.size(), offset);
  };
  return *this;
}

std::string url_of(const S3Request& request, const S3Settings& settings, const std::string& region) {
  const std::string& bucket = request.path.bucket;
  std::string url = settings.endpoint;
  if (url.empty()) url = cat("https://s3.", region, ".amazonaws.com", region.starts_with("cn-") ? ".cn" : "");
  // Amazon's certificate covers one more label, so a bucket with a dot cannot be a host.
  const bool fits_host = settings.endpoint.empty() && is_made_of(bucket, "-") && bucket == lower(bucket);
  const bool is_host = settings.addressing_style == "virtual" || (settings.addressing_style != "path" && fits_host);
  if (is_host) {
    url.insert(url.find("://") + 3, bucket + ".");
  } else {
    url += "/" + bucket;
  }
  if (is_host || !request.path.key.empty()) url += "/" + uri_encoded(request.path.key, "/");
  // An older libcurl signs the query as it stands, so it is sorted and each name has its equals sign.
  char separator = '?';
  for (const auto& [name, value] : request.query)
    url += cat(std::exchange(separator, '&'), name, "=", uri_encoded(value));
  return url;
}

const S3Answer& S3Answer::or_fail(const std::string& problem) const {
  if (!is_success()) fail(problem, ": ", refusal);
  return *this;
}

std::shared_ptr<S3Client> S3Client::current() {
  struct Latest {
    Mutex mutex;
    std::shared_ptr<S3Client> client GUARDED_BY(mutex);
  };
  static auto& latest = *new Latest;
  S3Settings settings = S3Settings::read();
  if (!is_made_of(settings.region, "-_")) fail("the AWS region ", quote(settings.region), " is no region's name");
  const Lock lock(latest.mutex);
  if (!latest.client || latest.client->settings_ != settings)
    latest.client = std::make_shared<S3Client>(std::move(settings));
  return latest.client;
}

AwsKeys S3Client::keys() {
  if (!settings_.keys.id.empty()) return settings_.keys;
  static const auto* const sdk = static_cast<const AwsModule*>(load_module("aws"));
  const Lock lock(keys_mutex_);
  if (std::chrono::steady_clock::now() < next_search_) return {};
  if (sdk != nullptr && !key_source_) key_source_ = sdk->find_key_source(settings_);
  AwsKeys found = key_source_ ? key_source_() : AwsKeys{};
  if (!found.id.empty()) return found;
  key_source_ = nullptr;
  if (!settings_.key_source.empty()) {
    fail("the AWS profile ", quote(settings_.profile), " gets no keys from ", settings_.key_source,
         sdk == nullptr ? ", since this build of cleave lacks the AWS SDK" : "",
         "; see what this gives: aws sts get-caller-identity");
  }
  next_search_ = std::chrono::steady_clock::now() + pause_between_searches;
  return {};
}

std::string S3Client::region_of(const std::string& bucket) {
  const Lock lock(mutex_);
  const auto found = regions_.find(bucket);
  return found == regions_.end() ? settings_.region : found->second;
}

S3Answer S3Client::exchange(const S3Request& request, const std::string& region, const AwsKeys& keys) {
  HttpRequest message = request.message;
  message.method = request.method;
  message.url = url_of(request, settings_, region);
  message.certificates = settings_.certificates;
  if (!keys.id.empty()) {
    message.signature = {region, keys.id, keys.secret};
    message.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (!keys.token.empty()) message.headers.push_back("x-amz-security-token: " + keys.token);
  }
  S3Answer answer;
  answer.response = send_request(std::move(message));
  answer.status = answer.response->status();
  has_answered_ = true;
  const bool has_good_status = answer.status / 100 == 2;
  if (has_good_status && request.answer_root.empty()) return answer;

  answer.document = XmlElement::parse(answer.response->text(longest_answer)).value_or(XmlElement{});
  if (has_good_status && answer.document.name == request.answer_root) return answer;
  // Completing and copying send their status before they know whether they succeed.
  if (has_good_status && answer.document.name != "Error") {
    const bool is_page = answer.response->header("Content-Type").find("html") != std::string::npos;
    throw HttpFailure(is_page ? HttpFailure::lasting : HttpFailure::transient,
                      "the answer is not one of S3; check the endpoint (AWS_ENDPOINT_URL)");
  }
  answer.code = answer.document.text_of("Code");
  answer.refusal = refusal_of(answer, keys);
  return answer;
}

S3Answer S3Client::attempt(const S3Request& request) try {
  if (request.path.bucket.empty()) throw HttpFailure(HttpFailure::lasting, "that is no bucket's name");
  const std::string region = region_of(request.path.bucket);
  S3Answer answer = exchange(request, region, keys());
  if (const std::string other = region_named_in(answer); !other.empty() && other != region) {
    Lock lock(mutex_);
    regions_[request.path.bucket] = other;
    lock.unlock();
    answer = exchange(request, other, keys());
  }
  if (answer.is_success()) return answer;
  answer.response->throw_if_transient(answer.refusal);
  const bool may_be_renewed = answer.code == "ExpiredToken" && settings_.keys.id.empty();
  if (may_be_renewed || std::ranges::count(transient_codes, answer.code) > 0)
    throw HttpFailure(HttpFailure::transient, answer.refusal);
  return answer;
} catch (const HttpFailure& failure) {
  if (failure.kind != HttpFailure::unreachable || settings_.endpoint.empty()) throw;
  throw HttpFailure(failure.kind, cat(failure.what(), " at ", printable(settings_.endpoint)));
}

template <class Attempt>
auto S3Client::with_retries(const std::string& problem, Attempt attempt) {
  for (Retries retries(has_answered_, settings_.attempts);;) {
    try {
      return attempt(retries.failures() > 0);
    } catch (const HttpFailure& failure) {
      retries.pause_or_fail(failure, problem);
    }
  }
}

S3Answer S3Client::send(const S3Request& request, const std::string& problem) {
  return with_retries(problem, [&](bool is_repeat) {
    S3Answer answer = attempt(request);
    answer.was_repeated = is_repeat || answer.response->was_resent();
    return answer;
  });
}

std::string S3Client::get(const S3Path& path, const std::string& problem) {
  return with_retries(problem, [&](bool /*is_repeat*/) {
    return attempt({"GET", path}).or_fail(problem).response->text(longest_answer);
  });
}

}  // namespace cleave::core
