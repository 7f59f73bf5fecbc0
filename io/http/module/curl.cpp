#include <curl/curl.h>
#include <pthread.h>

#include <array>
#include <cstdlib>

#include "base/text.h"
#include "io/file_system.h"
#include "io/http/http.h"
#include "mrtask/runtime/background.h"

namespace cleave::core {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr long connect_seconds = 15;
constexpr auto longest_silence = 60s;
constexpr auto moment_to_end = 2s;
constexpr long most_redirects = 10;
constexpr long buffer_size = 256 << 10;
constexpr std::size_t most_idle_sessions = 64;

struct CloseSession {
  void operator()(CURLM* multi) const { curl_multi_cleanup(multi); }
};
/// It runs one request at a time, and keeps its connections open for the next.
using Session = std::unique_ptr<CURLM, CloseSession>;

class Sessions {
 public:
  static Sessions& get() {
    static auto* const sessions = new Sessions;
    return *sessions;
  }

  Session take() {
    const Lock lock(mutex_);
    if (idle_.empty()) return Session(curl_multi_init());
    Session session = std::move(idle_.back());
    idle_.pop_back();
    return session;
  }

  void give_back(Session session) {
    const Lock lock(mutex_);
    if (idle_.size() < most_idle_sessions) idle_.push_back(std::move(session));
  }

 private:
  Sessions() {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  }

  static void before_fork() ACQUIRES(get().mutex_) { get().mutex_.lock(); }
  static void after_fork_in_parent() RELEASES(get().mutex_) { get().mutex_.unlock(); }
  /// The connections stay the parent's. Closing one properly would end it for both.
  static void after_fork_in_child() RELEASES(get().mutex_) {
    std::ranges::move(get().idle_, std::back_inserter(get().parents_));
    get().idle_.clear();
    get().mutex_.unlock();
  }

  Mutex mutex_;
  std::vector<Session> idle_ GUARDED_BY(mutex_);
  std::vector<Session> parents_ GUARDED_BY(mutex_);
};

/// The system's come before libcurl's own, since a wheel's libcurl was built elsewhere and names a file that is not
/// here.
std::string usual_certificates() {
  for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    const char* file = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): cleave sets none.
    if (file != nullptr && *file != 0) return file;
  }
  static const std::string system = [] {
    for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
      if (stat_file(file).kind == FileInfo::file) return file;
    }
    return "";
  }();
  return system;
}

class Transfer final : public HttpResponse {
 public:
  explicit Transfer(HttpRequest request) : request_(std::move(request)) {
    if (!session_ || !easy_) throw std::bad_alloc();
    set_destination();
    set_message();
    curl_multi_add_handle(session_.get(), easy_.get());
  }

  ~Transfer() override {
    // If the body was read to its last byte, this lets libcurl see the end and keep the connection.
    unfilled_ = {};
    if (int running = 0; !result_ && !is_paused_ && !request_.read_body) curl_multi_perform(session_.get(), &running);
    curl_multi_remove_handle(session_.get(), easy_.get());
    easy_.reset();
    Sessions::get().give_back(std::move(session_));
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  /// libcurl hands on no body of a redirect, so the first byte shows that the head is the final one.
  void wait_for_head() {
    run_while([this] { return !is_paused_; });
    if (!is_paused_) throw_if_failed();
  }

  long status() const override { return info<long>(CURLINFO_RESPONSE_CODE); }

  std::string header(const char* name) const override {
    curl_header* found = nullptr;
    return curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
  }

  std::string redirected_url() const override {
    return info<long>(CURLINFO_REDIRECT_COUNT) > 0 ? info<const char*>(CURLINFO_EFFECTIVE_URL) : "";
  }

  bool was_resent() const override { return sendings_ > 1 + info<long>(CURLINFO_REDIRECT_COUNT); }

  std::size_t read(std::span<char> into) override {
    const std::size_t ready = surplus_.copy(into.data(), into.size(), handed_);
    handed_ += ready;
    if (handed_ == surplus_.size()) surplus_.resize(handed_ = 0);
    unfilled_ = into.subspan(ready);
    if (!unfilled_.empty() && std::exchange(is_paused_, false)) curl_easy_pause(easy_.get(), CURLPAUSE_CONT);
    run_while([this] { return !unfilled_.empty(); });
    const std::size_t count = into.size() - std::exchange(unfilled_, {}).size();
    if (count == 0 && !into.empty()) throw_if_failed();
    return count;
  }

 private:
  template <class Value>
  void set(CURLoption name, Value value) {
    if (const CURLcode code = curl_easy_setopt(easy_.get(), name, value); code != CURLE_OK)
      throw HttpFailure(HttpFailure::lasting, curl_easy_strerror(code));
  }

  template <class Value>
  Value info(CURLINFO name) const {
    Value value{};
    curl_easy_getinfo(easy_.get(), name, &value);
    return value;
  }

  void set_destination() {
    const bool is_secure = lower(request_.url.substr(0, 6)) == "https:";
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");
    set(CURLOPT_FOLLOWLOCATION, request_.follows_redirects ? 1L : 0L);
    set(CURLOPT_MAXREDIRS, most_redirects);
    // Some servers set a cookie with a redirect, and expect it back. It is kept for this request only.
    if (request_.follows_redirects) set(CURLOPT_COOKIEFILE, "");
    const std::string certificates = request_.certificates.empty() ? usual_certificates() : request_.certificates;
    if (!certificates.empty()) set(CURLOPT_CAINFO, certificates.c_str());
    // A connection carries one request at a time, so HTTP/2 would only add its framing.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, details_.data());
  }

  void set_message() {
    set(CURLOPT_USERAGENT, "cleave/" CLEAVE_VERSION);
    for (const std::string& line : request_.headers) {
      if (line.find_first_of("\r\n") != std::string::npos)
        throw HttpFailure(HttpFailure::lasting, "a header of the request would hold a line break");
      headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    if (request_.method == "HEAD") set(CURLOPT_NOBODY, 1L);
    if (request_.method != "HEAD" && request_.method != "GET") set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (const auto& signature = request_.signature) {
      set(CURLOPT_AWS_SIGV4, cat("aws:amz:", signature->region, ":s3").c_str());
      set(CURLOPT_USERNAME, signature->key_id.c_str());
      set(CURLOPT_PASSWORD, signature->secret_key.c_str());
    }
    set(CURLOPT_PREREQFUNCTION, &Transfer::count_sending);
    set(CURLOPT_PREREQDATA, this);
    set(CURLOPT_BUFFERSIZE, buffer_size);
    set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
    set(CURLOPT_WRITEDATA, this);
    if (!request_.read_body) return;
    set(CURLOPT_UPLOAD, 1L);
    set(CURLOPT_UPLOAD_BUFFERSIZE, buffer_size);
    set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.body_size));
    set(CURLOPT_EXPECT_100_TIMEOUT_MS, 0L);
    set(CURLOPT_READFUNCTION, &Transfer::supply);
    set(CURLOPT_READDATA, this);
    set(CURLOPT_SEEKFUNCTION, &Transfer::rewind);
    set(CURLOPT_SEEKDATA, this);
  }

  static int count_sending(void* transfer, char* /*remote*/, char* /*local*/, int /*remote_port*/, int /*local_port*/) {
    ++static_cast<Transfer*>(transfer)->sendings_;
    return CURL_PREREQFUNC_OK;
  }

  static std::size_t receive(char* data, std::size_t /*one*/, std::size_t size, void* transfer) {
    Transfer& self = *static_cast<Transfer*>(transfer);
    if (self.unfilled_.empty() && size > 0) {
      self.is_paused_ = true;
      return CURL_WRITEFUNC_PAUSE;
    }
    const std::string_view bytes(data, size);
    const std::size_t fitting = bytes.copy(self.unfilled_.data(), self.unfilled_.size());
    self.unfilled_ = self.unfilled_.subspan(fitting);
    self.surplus_ += bytes.substr(fitting);
    self.last_sign_of_life_ = Clock::now();
    return size;
  }

  static std::size_t supply(char* into, std::size_t /*one*/, std::size_t room, void* transfer) {
    Transfer& self = *static_cast<Transfer*>(transfer);
    const std::size_t count = std::min<std::uint64_t>(room, self.request_.body_size - self.sent_);
    try {
      self.request_.read_body(self.sent_, {into, count});
    } catch (...) {
      self.body_failure_ = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
    self.sent_ += count;
    self.last_sign_of_life_ = Clock::now();
    return count;
  }

  /// libcurl starts again when it finds that the server had closed an idle connection.
  static int rewind(void* transfer, curl_off_t offset, int /*from_start*/) {
    static_cast<Transfer*>(transfer)->sent_ = offset;
    return CURL_SEEKFUNC_OK;
  }

  void run_while(const std::function<bool()>& wants_more) {
    last_sign_of_life_ = Clock::now();
    while (!result_ && wants_more()) {
      int count = 0;
      if (const CURLMcode code = curl_multi_perform(session_.get(), &count); code != CURLM_OK)
        throw HttpFailure(HttpFailure::lasting, curl_multi_strerror(code));
      if (const CURLMsg* ended = curl_multi_info_read(session_.get(), &count)) result_ = ended->data.result;
      if (result_ || !wants_more()) return;
      // A server acts on a body that it has got whole.
      const bool may_take_effect = !request_.is_bulk || (request_.read_body && sent_ == request_.body_size);
      if (!may_take_effect || Clock::now() - last_sign_of_life_ > moment_to_end) throw_if_abandoned();
      if (Clock::now() - last_sign_of_life_ > longest_silence)
        throw HttpFailure(HttpFailure::transient, cat("the server was silent for ", longest_silence.count(), " s"));
      curl_multi_poll(session_.get(), nullptr, 0, abandon_interval.count(), nullptr);
    }
  }

  /// libcurl's details can quote a URL, so only those about certificates are shown.
  void throw_if_failed() const {
    if (body_failure_) std::rethrow_exception(body_failure_);
    using enum HttpFailure::Kind;
    switch (const CURLcode code = result_.value_or(CURLE_OK)) {
      case CURLE_OK: return;
      case CURLE_COULDNT_RESOLVE_PROXY: throw HttpFailure(unreachable, "the proxy's name is unknown");
      case CURLE_COULDNT_RESOLVE_HOST: throw HttpFailure(unreachable, "the server's name is unknown");
      case CURLE_COULDNT_CONNECT:
      case CURLE_OPERATION_TIMEDOUT: throw HttpFailure(unreachable, "the server cannot be reached");
      case CURLE_SSL_CONNECT_ERROR: throw HttpFailure(unreachable, "the server made no TLS connection");
      case CURLE_PARTIAL_FILE: throw HttpFailure(transient, "the server's answer was cut short");
      case CURLE_GOT_NOTHING:
      case CURLE_SEND_ERROR:
      case CURLE_RECV_ERROR: throw HttpFailure(transient, "the connection was cut short");
      case CURLE_PEER_FAILED_VERIFICATION:
        throw HttpFailure(lasting, cat("the server's certificate is not trusted (", printable(details_.data()), ")"));
      case CURLE_SSL_CACERT_BADFILE: throw HttpFailure(lasting, printable(details_.data()));
      case CURLE_TOO_MANY_REDIRECTS: throw HttpFailure(lasting, "the server redirects without end");
      case CURLE_URL_MALFORMAT: throw HttpFailure(lasting, "the URL is malformed");
      case CURLE_UNSUPPORTED_PROTOCOL:
        throw HttpFailure(lasting, status() / 100 == 3 ? "a redirect leads to a scheme that is less safe, or not HTTP"
                                                       : "the server does not speak HTTP");
      default: throw HttpFailure(lasting, curl_easy_strerror(code));
    }
  }

  HttpRequest request_;
  Session session_ = Sessions::get().take();
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> details_{};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::optional<CURLcode> result_;
  std::exception_ptr body_failure_;
  long sendings_ = 0;
  std::uint64_t sent_ = 0;
  Clock::time_point last_sign_of_life_;
  /// What is left of the span that read() is filling.
  std::span<char> unfilled_;
  /// What arrived beyond it, of which `handed_` bytes have been read since.
  std::string surplus_;
  std::size_t handed_ = 0;
  /// libcurl holds back more of the body.
  bool is_paused_ = false;
};

std::unique_ptr<HttpResponse> start_transfer(HttpRequest request) {
  auto transfer = std::make_unique<Transfer>(std::move(request));
  transfer->wait_for_head();
  return transfer;
}

}  // namespace

extern "C" const void* cleave_module() {
  static const HttpModule module{start_transfer};
  return &module;
}

}  // namespace cleave::core
