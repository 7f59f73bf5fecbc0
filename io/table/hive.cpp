#include "io/table/hive.h"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <unordered_map>

#include "base/assert.h"
#include "base/hash.h"
#include "base/percent_decoding.h"
#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::string_view null_name = "__HIVE_DEFAULT_PARTITION__";
constexpr std::size_t longest_name = 255;

/// Calls `visit` with each character's bytes and its code point. A byte that is not UTF-8 comes with 0.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::string_view bytes = text.substr(0, std::max(1, std::countl_one(lead)));
    const bool valid = lead < 0x80 || is_utf8(bytes);
    char32_t point = lead < 0x80 ? lead : lead & 0x7F >> bytes.size();
    for (const char more : bytes.substr(1)) point = point << 6 | (more & 0x3F);
    visit(valid ? bytes : bytes.substr(0, 1), valid ? point : 0);
    text.remove_prefix(valid ? bytes.size() : 1);
  }
}

char32_t folded(char32_t point) {
  static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", newlocale(LC_ALL_MASK, "C", nullptr));
  return unicode != nullptr ? towlower_l(towupper_l(point, unicode), unicode) : std::towlower(point);
}

std::u32string without_case(std::string_view text) {
  std::u32string points;
  for_each_character(text, [&](std::string_view bytes, char32_t point) {
    points += point == 0 ? ~static_cast<char32_t>(bytes[0] & 0xFF) : folded(point);
  });
  return points;
}

std::string escaped(std::string_view text, bool capitals) {
  constexpr std::u32string_view special = U"\"#%'*/:=?\\\x7F{[]^<>|";
  const bool spells_null = lower(text) == lower(null_name);
  std::string name;
  for_each_character(text, [&](std::string_view bytes, char32_t point) {
    const bool plain = point >= ' ' && special.find(point) == std::string_view::npos &&
                       !(capitals && folded(point) != point) && !(spells_null && name.empty());
    if (plain) name += bytes;
    for (const char byte : plain ? "" : bytes)
      name += {'%', "0123456789ABCDEF"[byte >> 4 & 15], "0123456789ABCDEF"[byte & 15]};
  });
  return name;
}

/// Ends in a hash of the whole, and cuts neither a character nor an escape in two.
std::string shortened(const std::string& name, std::size_t longest) {
  CLEAVE_ASSERT(name.size() > longest);
  std::size_t kept = longest - 17;
  while ((name[kept] & 0xC0) == 0x80 || name[kept - 1] == '%' || name[kept - 2] == '%') --kept;
  return cat(name.substr(0, kept), "-", hex_text(hash_bytes(name)));
}

}  // namespace

std::vector<FolderValue> folder_values(std::string_view path) {
  std::vector<FolderValue> values;
  for (std::size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/')) {
    if (const std::size_t equals = path.find('='); equals > 0 && equals < slash) {
      const std::string_view text = path.substr(equals + 1, slash - equals - 1);
      values.push_back({percent_decoded(path.substr(0, equals)),
                        text == null_name ? std::nullopt : std::optional(percent_decoded(text))});
    }
    path.remove_prefix(slash + 1);
  }
  return values;
}

FolderNames folder_names(const std::string& column, std::span<const std::optional<std::string>> texts) {
  // For each spelling without case: its first text, or null once two differ.
  std::unordered_map<std::u32string, const std::string*> spellings;
  for (const auto& text : texts) {
    if (!text) continue;
    const std::string*& first = spellings.try_emplace(without_case(*text), &*text).first->second;
    if (first != nullptr && *first != *text) first = nullptr;
  }
  FolderNames out;
  std::string stem = escaped(column, false);
  out.cut = stem.size() > longest_name / 2;
  if (out.cut) stem = shortened(stem, longest_name / 2);
  for (const auto& text : texts) {
    const std::string name =
        cat(stem, "=", text ? escaped(*text, spellings.at(without_case(*text)) == nullptr) : std::string(null_name));
    out.cut |= name.size() > longest_name;
    out.names.push_back(name.size() > longest_name ? shortened(name, 200) : name);
  }
  return out;
}

}  // namespace cleave::core
