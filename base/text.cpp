#include "base/text.h"
#include "base/url.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <numeric>

namespace cleave::core {
namespace {

/// Swapping two neighbours counts as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(table[0].begin(), table[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    table[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      table[i][j] = std::min({replaced, table[i - 1][j] + 1, table[i][j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        table[i][j] = std::min(table[i][j], table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

/// The length of the printable character that starts `text`, or 0.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length > text.size() || !is_utf8(text.substr(0, length))) return 0;
  const bool c1_control = lead == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0;
  return c1_control ? 0 : length;
}

constexpr char option_start = '\x02';
constexpr char option_end = '\x03';

/// `marked` is "name" for an option, "name=value" for one with a value, and "name!" for a flag.
std::string spelled_option(std::string_view marked, Spelling spelling) {
  const std::size_t name_end = std::min(marked.find_first_of("=!"), marked.size());
  std::string name(marked.substr(0, name_end));
  const std::string value = printable(marked.substr(std::min(name_end + 1, marked.size())));
  if (spelling == Spelling::command_line)
    return cat(name == "output" ? "-o" : "--" + name, value.empty() ? "" : " ", value);
  std::ranges::replace(name, '-', '_');
  if (name == "as") name += '_';
  if (marked.substr(name_end) == "!") return name + "=True";
  const bool is_number = value.find_first_not_of("0123456789.") == std::string::npos;
  const bool is_placeholder = value.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos;
  return is_number || is_placeholder ? cat(name, "=", value) : cat(name, "=\"", value, "\"");
}

}  // namespace

std::string join_pieces(std::initializer_list<TextPiece> pieces) {
  std::string out;
  for (const auto& [kind, text, number] : pieces) {
    out += text;
    if (kind == TextPiece::Kind::signed_number) out += std::to_string(static_cast<std::int64_t>(number));
    if (kind == TextPiece::Kind::unsigned_number) out += std::to_string(number);
  }
  return out;
}

void fail_with(Failure failure, std::initializer_list<TextPiece> pieces) { throw Error(failure, join_pieces(pieces)); }

std::string option(std::string_view name, std::string_view value) {
  return cat(option_start, name, value.empty() ? "" : "=", value, option_end);
}

std::string flag(std::string_view name) { return cat(option_start, name, "!", option_end); }

std::string spelled(std::string_view message, Spelling spelling) {
  std::string out;
  while (true) {
    const std::size_t start = message.find(option_start);
    const std::size_t end = message.find(option_end, start);
    if (end == std::string_view::npos) return hide_url_secrets(out + printable(message));
    out += printable(message.substr(0, start)) +
           printable(spelled_option(message.substr(start + 1, end - start - 1), spelling));
    message.remove_prefix(end + 1);
  }
}

std::string printable(std::string_view text) {
  constexpr std::string_view named = "\n\r\t";
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    if (length > 0) {
      out += text.substr(0, length);
    } else if (const std::size_t which = named.find(text[0]); which != std::string_view::npos) {
      out += {'\\', "nrt"[which]};
    } else {
      out += {'\\', 'x', hex[byte >> 4], hex[byte & 15]};
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string quote(std::string_view text) {
  std::size_t shown = std::min<std::size_t>(text.size(), 60);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xC0) == 0x80) --shown;
  return cat("'", printable(text.substr(0, shown)), shown < text.size() ? "…'" : "'");
}

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string count_of(std::uint64_t number, std::string_view noun, std::string_view plural) {
  if (number == 1) return cat("1 ", noun);
  return cat(with_commas(number), " ", plural.empty() ? cat(noun, "s") : std::string(plural));
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return cat(bytes, " B");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const int unit = (63 - std::countl_zero(bytes)) / 10;
  const auto tenths = std::llround(std::ldexp(static_cast<double>(bytes), -10 * unit) * 10);
  return cat(tenths / 10, tenths % 10 == 0 ? "" : cat(".", tenths % 10), " ", units[unit - 1]);
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  std::string out;
  for (const std::string& item : items) {
    if (&item != items.data()) out += separator;
    out += item;
  }
  return out;
}

std::optional<std::string> nearest(std::string_view text, std::span<const std::string> candidates) {
  constexpr std::size_t compared = 64;
  const std::string wanted = lower(text.substr(0, compared));
  std::optional<std::string> best;
  std::size_t least = SIZE_MAX;
  for (const std::string& candidate : candidates) {
    const std::string own = lower(trim(candidate).substr(0, compared));
    const std::size_t distance = edit_distance(wanted, own);
    const bool is_abbreviation = wanted.size() >= 3 && own.starts_with(wanted);
    const bool is_swap = distance == 1 && std::ranges::is_permutation(wanted, own);
    if (distance < least && (is_abbreviation || is_swap || 3 * distance <= std::max(wanted.size(), own.size()))) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

std::string choices_for(std::string_view text, std::span<const std::string> candidates) {
  constexpr std::size_t most_listed = 8;
  if (const auto meant = nearest(text, candidates)) return cat("; did you mean ", quote(*meant), "?");
  std::vector<std::string> listed;
  for (const std::string& each : candidates.first(std::min(candidates.size(), most_listed)))
    listed.push_back(quote(each));
  if (candidates.size() > most_listed)
    listed.push_back(cat("and ", with_commas(candidates.size() - most_listed), " more"));
  return listed.empty() ? "" : cat(candidates.size() == 1 ? "; there is only " : "; there are ", join(listed, ", "));
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

bool has_word(std::string_view words, std::string_view word) {
  return words.find(cat(" ", word, " ")) != std::string_view::npos;
}

std::string lower(std::string_view text) {
  std::string out(text);
  for (char& letter : out) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return out;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> items;
  for (std::size_t at = 0; at != std::string_view::npos; text.remove_prefix(at + 1)) {
    at = text.find(separator);
    items.emplace_back(text.substr(0, at));
  }
  return items;
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  double amount = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;
  const std::string unit = lower(trim({end, text.end()}));
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmgt").find(unit[0]);
    const std::string rest = unit.substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
    amount *= std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
  }
  if (!(amount >= 0 && amount < 0x1p63)) return std::nullopt;
  return static_cast<std::uint64_t>(amount);
}

}  // namespace cleave::core
