#include "io/formats/jsonl/json_shape.h"

#include <bit>

#include "base/text.h"
#include "frame/arrow/members.h"
#include "frame/json_text.h"
#include "io/text/json_record.h"

namespace cleave::core {
namespace {

/// Arrow's and Parquet's readers refuse types that are much deeper.
constexpr std::size_t deepest_type = 32;
constexpr std::size_t most_members = 1000;
constexpr std::uint64_t most_places = 100'000;
/// A struct gives every row room for every member. Objects with more than these, and mostly without them, are maps.
constexpr std::uint64_t most_sparse_members = 64;
constexpr std::uint64_t sparse_share = 10;

enum Seen : std::uint32_t {
  booleans = 1U << 0,
  integers = 1U << 1,
  fractions = 1U << 2,
  strings = 1U << 3,
  lists = 1U << 4,
  objects = 1U << 5,
  negatives = 1U << 6,
  beyond_53_bits = 1U << 7,
  beyond_63_bits = 1U << 8,
  odd_numbers = 1U << 9,
  too_deep = 1U << 10,
  too_many_keys = 1U << 11,
  odd_keys = 1U << 12,
};

bool has_all(std::uint32_t seen, std::uint32_t wanted) { return (seen & wanted) == wanted; }

bool is_mixed(std::uint32_t seen) {
  const bool has_numbers = (seen & (integers | fractions | odd_numbers)) != 0;
  return std::popcount(seen & (booleans | strings | lists | objects)) + (has_numbers ? 1 : 0) > 1;
}

/// No further value can make the place anything but JSON text, so what is inside its values no longer matters.
bool settles_on_text(std::uint32_t seen) {
  return (seen & (too_deep | too_many_keys | odd_keys)) != 0 || is_mixed(seen);
}

std::uint32_t seen_in(const JsonToken& value) {
  switch (value.kind) {
    case JsonToken::null: return 0;
    case JsonToken::boolean: return booleans;
    case JsonToken::fraction: return fractions;
    case JsonToken::odd_number: return odd_numbers;
    case JsonToken::string: return strings;
    case JsonToken::list: return lists;
    case JsonToken::object: return objects;
    case JsonToken::integer: break;
  }
  std::uint32_t seen = integers;
  if (value.is_negative) seen |= negatives;
  if (!value.is_small_integer()) seen |= beyond_53_bits;
  if (!value.is_negative && value.bits > INT64_MAX) seen |= beyond_63_bits;
  return seen;
}

std::uint64_t count_places_in(const JsonPlace& place) {
  std::uint64_t count = place.children.size();
  for (const JsonPlace& child : place.children) count += count_places_in(child);
  return count;
}

/// The member with this spelled key. Objects mostly have their keys in one order, so it is probably the `expected` one.
std::optional<std::size_t> find_member(const JsonPlace& place, std::string_view key, std::size_t expected) {
  const bool has_escapes = std::ranges::find(key, '\\') != key.end();
  if (!has_escapes && expected < place.children.size() && place.children[expected].name == key) return expected;
  const auto found = has_escapes ? place.child_by_name.find(json_key_text(key)) : place.child_by_name.find(key);
  return found == place.child_by_name.end() ? std::nullopt : std::optional<std::size_t>(found->second);
}

std::size_t add_child(JsonPlace& parent, JsonPlace child) {
  parent.child_by_name.emplace(child.name, parent.children.size());
  parent.children.push_back(std::move(child));
  return parent.children.size() - 1;
}

/// Grows a shape, and keeps its count of places.
struct Grower {
  std::uint64_t& places;

  /// Returns false if the place has settled on text.
  bool note(JsonPlace& place, std::uint32_t seen) const {
    place.seen |= seen;
    if (!settles_on_text(place.seen)) return true;
    places -= count_places_in(place);
    place.children.clear();
    place.child_by_name.clear();
    return false;
  }

  void add(JsonPlace& place, const JsonToken& value, std::size_t depth) const {
    ++place.values;
    const bool is_container = value.kind == JsonToken::list || value.kind == JsonToken::object;
    std::uint32_t seen = seen_in(value);
    if (is_container && depth == deepest_type) seen |= too_deep;
    if (!note(place, seen) || !is_container || places > most_places) return;
    if (value.kind == JsonToken::object) return add_members(place, value, depth);
    if (place.children.empty()) add_place(place, {});
    for (const JsonToken* item = value.first_child(); item != value.next_sibling(); item = item->next_sibling())
      add(place.children.front(), *item, depth + 1);
  }

  void add_members(JsonPlace& place, const JsonToken& object, std::size_t depth) const {
    ++place.objects;
    std::size_t expected = 0;
    for (const JsonToken* value = object.first_child(); value != object.next_sibling(); value = value->next_sibling()) {
      std::optional<std::size_t> index = find_member(place, value->key, expected);
      const bool is_new = !index;
      if (is_new) index = add_place(place, json_key_text(value->key));
      JsonPlace& member = place.children[*index];
      // Arrow's C interface ends a name at a NUL.
      const bool is_odd = is_new ? member.name.find('\0') != std::string::npos || !is_utf8(member.name)
                                 : member.last_object == place.objects;
      if (is_odd || place.children.size() > most_members) {
        note(place, is_odd ? odd_keys : too_many_keys);
        return;
      }
      member.last_object = place.objects;
      add(member, *value, depth + 1);
      expected = *index + 1;
    }
  }

  void merge(JsonPlace& place, const JsonPlace& later) const {
    place.values += later.values;
    place.objects += later.objects;
    if (!note(place, later.seen)) return;
    for (const JsonPlace& child : later.children) {
      const auto known = place.child_by_name.find(child.name);
      const std::size_t index = known != place.child_by_name.end() ? known->second : add_place(place, child.name);
      merge(place.children[index], child);
    }
    if (place.children.size() > most_members) note(place, too_many_keys);
  }

  std::size_t add_place(JsonPlace& parent, std::string name) const {
    ++places;
    return add_child(parent, {.name = std::move(name)});
  }
};

struct TypedPlace {
  ArrowType type;
  /// The values that a row has room for, without those in lists, and how many of them all rows have.
  std::uint64_t slots = 1;
  std::uint64_t filled = 0;
};

/// Empty unless the place's own values rule out any other type.
std::string reason_for_text(const JsonPlace& place) {
  const std::uint32_t seen = place.seen;
  if (is_mixed(seen)) return "its values are of several types";
  if (has_all(seen, too_deep)) return cat("it is nested more than ", deepest_type, " deep");
  if (has_all(seen, too_many_keys) || has_all(seen, odd_keys)) return "its objects have too many keys, or odd ones";
  if (has_all(seen, odd_numbers) || has_all(seen, beyond_63_bits | negatives) ||
      has_all(seen, beyond_53_bits | fractions))
    return "no type holds all its numbers";
  return has_all(seen, objects) && place.children.empty() ? "its objects are all empty" : "";
}

const char* scalar_format(std::uint32_t seen) {
  if (has_all(seen, fractions)) return "g";
  if (has_all(seen, integers)) return has_all(seen, beyond_63_bits) ? "L" : "l";
  if (has_all(seen, booleans)) return "b";
  return has_all(seen, strings) ? "u" : "n";
}

TypedPlace type_of(const JsonPlace& place, const std::string& name, const std::string& path,
                   std::vector<std::string>& notes) {
  const auto as_text = [&, earlier_notes = notes.size()](std::string_view reason) {
    notes.resize(earlier_notes);
    notes.push_back(cat(quote(path), " stays JSON text, since ", reason));
    return TypedPlace{json_text_type(name), 1, place.values};
  };
  if (const std::string reason = reason_for_text(place); !reason.empty()) return as_text(reason);
  if (has_all(place.seen, lists)) {
    TypedPlace item = type_of(place.children.front(), "item", path + "[]", notes);
    return {ArrowType::make("+l", name, {std::move(item.type)}), 1, place.values};
  }
  if (!has_all(place.seen, objects)) return {ArrowType::make(scalar_format(place.seen), name), 1, place.values};
  TypedPlace record{ArrowType::make("+s", name), 0, 0};
  for (const JsonPlace& child : place.children) {
    TypedPlace member = type_of(child, child.name, cat(path, ".", child.name), notes);
    record.type.children.push_back(std::move(member.type));
    record.slots += member.slots;
    record.filled += member.filled;
  }
  if (record.slots > most_sparse_members && record.filled * sparse_share < record.slots * place.objects)
    return as_text("its objects have few keys in common");
  return record;
}

/// A place whose `seen` is what the type admits. JSON text admits anything.
JsonPlace place_of(const ArrowType& type) {
  static const std::map<std::string, std::uint32_t> admitted{{"n", 0},
                                                             {"b", booleans},
                                                             {"l", integers | negatives | beyond_53_bits},
                                                             {"L", integers | beyond_53_bits | beyond_63_bits},
                                                             {"g", integers | negatives | fractions},
                                                             {"u", strings},
                                                             {"+l", lists},
                                                             {"+s", objects}};
  JsonPlace place{.name = type.name, .seen = is_json_text(type) ? UINT32_MAX : admitted.at(type.format)};
  for (const ArrowType& child : type.children) add_child(place, place_of(child));
  return place;
}

template <class Number>
void append_bytes_of(Number number, Array<char>& out) {
  std::memcpy(out.extend(sizeof number), &number, sizeof number);
}

/// Appends what `write` does, after its length.
void append_counted(Array<char>& out, const auto& write) {
  append_bytes_of(std::uint32_t{0}, out);
  const std::size_t start = out.size();
  write();
  const auto length = static_cast<std::uint32_t>(out.size() - start);
  std::memcpy(&out[start - sizeof length], &length, sizeof length);
}

/// Returns false if an escape is malformed.
bool append_unescaped(std::string_view content, Array<char>& out) {
  const std::size_t start = out.size();
  char* room = out.extend(content.size());
  const std::optional<std::string_view> text = unescape_json(content, room);
  if (!text) return false;
  if (text->data() != room) std::ranges::copy(*text, room);
  out.resize(start + text->size());
  return true;
}

}  // namespace

void JsonShape::add(const JsonToken& value) {
  const Grower grower{places};
  grower.add(root, value, 0);
  if (places > most_places) grower.note(root, too_many_keys);
}

void JsonShape::add(const JsonShape& later) {
  const Grower grower{places};
  grower.merge(root, later.root);
  if (places > most_places) grower.note(root, too_many_keys);
}

bool JsonShape::is_nested() const { return (root.seen & (lists | objects)) != 0; }

ArrowType JsonShape::type(const std::string& column, std::vector<std::string>& notes) const {
  return type_of(root, column, column, notes).type;
}

NestedEncoder::NestedEncoder(const ArrowType& type) : root_(place_of(type)) {}

NestedEncoder::Outcome NestedEncoder::append(const JsonPlace& place, const JsonToken& value, Array<char>& out) {
  if (!has_all(place.seen, seen_in(value))) return Outcome::misfit;
  out.push_back(value.kind == JsonToken::null ? 0 : 1);
  Outcome outcome = Outcome::done;
  if (value.kind == JsonToken::null) return outcome;
  if (place.seen == UINT32_MAX) {
    append_counted(out, [&] { append_on_one_line(value.spelled, out); });
  } else if (value.kind == JsonToken::string) {
    append_counted(out,
                   [&] { outcome = append_unescaped(value.string_content(), out) ? outcome : Outcome::bad_escape; });
  } else if (value.kind == JsonToken::object) {
    outcome = append_members(place, value, out);
  } else if (value.kind == JsonToken::list) {
    append_bytes_of(value.children, out);
    const JsonToken* item = value.first_child();
    for (; item != value.next_sibling() && outcome == Outcome::done; item = item->next_sibling())
      outcome = append(place.children.front(), *item, out);
  } else if (value.kind == JsonToken::boolean) {
    out.push_back(static_cast<char>(value.bits));
  } else if (has_all(place.seen, fractions)) {
    append_bytes_of(value.as_double(), out);
  } else {
    append_bytes_of(value.is_negative ? -value.bits : value.bits, out);
  }
  return outcome;
}

NestedEncoder::Outcome NestedEncoder::append_members(const JsonPlace& place, const JsonToken& object,
                                                     Array<char>& out) {
  const std::size_t first = members_.size();
  members_.resize(first + place.children.size(), nullptr);
  std::size_t expected = 0;
  for (const JsonToken* value = object.first_child(); value != object.next_sibling(); value = value->next_sibling()) {
    const std::optional<std::size_t> index = find_member(place, value->key, expected);
    if (!index) return Outcome::misfit;
    members_[first + *index] = value;
    expected = *index + 1;
  }
  static constexpr JsonToken missing{};
  Outcome outcome = Outcome::done;
  for (std::size_t i = 0; i < place.children.size() && outcome == Outcome::done; ++i)
    outcome = append(place.children[i], members_[first + i] != nullptr ? *members_[first + i] : missing, out);
  members_.resize(first);
  return outcome;
}

}  // namespace cleave::core
