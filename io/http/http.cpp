#include "io/http/http.h"

#include "base/hash.h"
#include "base/module.h"
#include "base/text.h"
#include "mrtask/runtime/background.h"

namespace cleave::core {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr unsigned attempts_at_first_contact = 3;
constexpr auto first_pause = 50ms;
constexpr auto longest_pause = 5000ms;
constexpr auto longest_retry_after = 30s;
/// Attempts that each end in a timeout would add up to much more.
constexpr auto longest_retrying = 120s;

}  // namespace

std::string HttpResponse::text(std::size_t limit) {
  constexpr std::size_t step = 16384;
  std::string all;
  while (all.size() < limit) {
    const std::size_t before = all.size();
    all.resize(std::min(limit, before + std::max(before, step)));
    all.resize(before + read(std::span(all).subspan(before)));
    if (all.size() == before) break;
  }
  return all;
}

void HttpResponse::throw_if_transient(const std::string& reason) const {
  if (std::ranges::count(std::array{408, 429, 500, 502, 503, 504}, status()) == 0) return;
  const std::uint64_t seconds = parse_count(header("Retry-After")).value_or(0);
  throw HttpFailure(HttpFailure::transient, reason,
                    std::chrono::seconds(std::min<std::uint64_t>(seconds, longest_retry_after.count())));
}

std::unique_ptr<HttpResponse> send_request(HttpRequest request) {
  static const auto* const module = static_cast<const HttpModule*>(load_module("curl"));
  if (module == nullptr) fail("this installation of cleave lacks its module for URLs, curl.so");
  return module->send(std::move(request));
}

void Retries::pause_or_fail(const HttpFailure& failure, const std::string& problem) {
  if (++failures_ == 1) first_failure_ = steady_clock::now();
  const bool is_unknown = failure.kind == HttpFailure::unreachable && !has_answered_;
  if (failure.kind == HttpFailure::lasting || failures_ >= attempts_ ||
      (is_unknown && failures_ >= attempts_at_first_contact) || steady_clock::now() - first_failure_ > longest_retrying)
    fail(problem, ": ", failure.what(), failures_ > 1 ? cat(" (tried ", failures_, " times)") : "");

  // Chance spreads out the requests that were throttled together.
  const auto bound = std::min(first_pause * (1 << std::min(failures_ - 1, 10U)), longest_pause);
  const auto pause = bound / 2 + std::chrono::milliseconds(unique_number() % (bound.count() / 2));
  for (const auto end = steady_clock::now() + pause + failure.retry_after; steady_clock::now() < end;) {
    throw_if_abandoned();
    std::this_thread::sleep_for(abandon_interval);
  }
}

}  // namespace cleave::core
