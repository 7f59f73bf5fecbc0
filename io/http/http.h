#pragma once

// One HTTP request and its response. libcurl stands behind it, in a module.

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace cleave::core {

struct HttpRequest {
  /// For version 4 of the signature of Amazon S3.
  struct Signature {
    std::string region;
    std::string key_id;
    std::string secret_key;
  };

  std::string method = "GET";
  std::string url{};
  /// Each as "Name: value".
  std::vector<std::string> headers{};
  /// Fills `into` with the body's bytes from `offset`. Without it, there is no body.
  std::function<void(std::uint64_t offset, std::span<char> into)> read_body{};
  std::uint64_t body_size = 0;
  std::optional<Signature> signature{};
  /// The file of trusted certificates, if not the usual one.
  std::string certificates{};
  /// From HTTPS, they may only lead to HTTPS.
  bool follows_redirects = false;
  /// It moves data, and is broken off as soon as it is abandoned. Other requests get a moment to end first, so that
  /// whoever clears up knows what they did.
  bool is_bulk = false;
};

/// A request that got no answer, or none of use. Its text has no part of the URL.
class HttpFailure : public std::runtime_error {
 public:
  /// Another attempt may cure the first two.
  enum Kind : std::uint8_t { unreachable, transient, lasting };

  HttpFailure(Kind failure, const std::string& reason, std::chrono::seconds wait = {})
      : runtime_error(reason), kind(failure), retry_after(wait) {}

  Kind kind;
  std::chrono::seconds retry_after;
};

/// Its body arrives as it is read. Belongs to one thread at a time.
class HttpResponse {
 public:
  virtual ~HttpResponse() = default;

  virtual long status() const = 0;
  /// Empty if there is none.
  virtual std::string header(const char* name) const = 0;
  /// Where the redirects led. Empty if there were none.
  virtual std::string redirected_url() const = 0;
  /// The request went out again because its connection broke, so it may have taken effect before.
  virtual bool was_resent() const = 0;
  /// Stops short only at the body's end, or before a failure, which the next call throws.
  virtual std::size_t read(std::span<char> into) = 0;

  /// The rest of the body, or its first `limit` bytes.
  std::string text(std::size_t limit);
  /// Throws an HttpFailure if the status says that the server is busy or has a passing fault.
  void throw_if_transient(const std::string& reason) const;
};

/// Waits for the response's head. It and HttpResponse::read() throw an HttpFailure, or what throw_if_abandoned() does.
/// The request's body must outlast the response. Thread-safe.
std::unique_ptr<HttpResponse> send_request(HttpRequest request);

/// What the module's `cleave_module` gives.
struct HttpModule {
  std::unique_ptr<HttpResponse> (*send)(HttpRequest request);
};

/// Counts the attempts at one request, and pauses between them.
class Retries {
 public:
  static constexpr unsigned usual_attempts = 10;

  /// A server that has never answered is soon given up, since its address is probably wrong.
  explicit Retries(bool has_answered, unsigned attempts = usual_attempts)
      : has_answered_(has_answered), attempts_(attempts) {}

  /// Returns when it is time for the next attempt. If there is to be none, it throws an Error: `problem`, and the
  /// reason.
  void pause_or_fail(const HttpFailure& failure, const std::string& problem);
  unsigned failures() const { return failures_; }

 private:
  bool has_answered_;
  unsigned attempts_;
  unsigned failures_ = 0;
  std::chrono::steady_clock::time_point first_failure_;
};

}  // namespace cleave::core
