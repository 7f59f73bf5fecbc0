#include "split/text/similarity.h"

#include <optional>
#include <utility>

#include "base/text.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

/// Hashing a shingle takes time in proportion to its length.
constexpr std::uint64_t longest_shingle = 1000;

/// What stands before and after the last `=`.
std::pair<std::string, std::optional<std::string_view>> name_and_value(std::string_view text) {
  const std::size_t cut = text.rfind('=');
  if (cut == std::string_view::npos) return {std::string(text), std::nullopt};
  return {std::string(text.substr(0, cut)), trim(text.substr(cut + 1))};
}

std::optional<std::uint32_t> parse_length(std::string_view text) {
  const auto length = parse_count(text);
  if (!length || *length == 0 || *length > longest_shingle) return std::nullopt;
  return static_cast<std::uint32_t>(*length);
}

}  // namespace

Shingling Shingling::parse(std::string_view text) {
  const auto [name, value] = name_and_value(text);
  const std::string_view unit = trim(name);
  const auto length = parse_length(value.value_or(""));
  if (!length || (unit != "chars" && unit != "words")) {
    fail_usage(option("shingle"), " takes chars=N or words=N, with N from 1 to ", with_commas(longest_shingle),
               ", not ", quote(text));
  }
  return {unit == "words", *length};
}

std::string Shingling::text() const { return cat(of_words ? "words=" : "chars=", length); }

SimilarColumn SimilarColumn::parse(std::string_view text) {
  auto [column, value] = name_and_value(text);
  SimilarColumn similar{std::move(column)};
  if (!value) return similar;
  const auto threshold = parse_fraction(*value);
  if (!threshold || threshold->above > threshold->below) {
    fail_usage("the threshold of ", option("similar"), " is above 0 and at most 1, as in ",
               option("similar", "text=0.8"), ", not ", quote(*value));
  }
  similar.similarity.threshold = {threshold->above, threshold->below};
  similar.similarity.image_threshold = similar.similarity.threshold;
  return similar;
}

OverlapColumn OverlapColumn::parse(std::string_view text) {
  auto [column, value] = name_and_value(text);
  if (!value) return {std::move(column)};
  const auto words = parse_length(*value);
  if (!words) {
    fail_usage(option("overlap"), " takes a count of words from 1 to ", with_commas(longest_shingle), ", as in ",
               option("overlap", "text=13"), ", not ", quote(*value));
  }
  return {std::move(column), *words};
}

}  // namespace cleave::core
