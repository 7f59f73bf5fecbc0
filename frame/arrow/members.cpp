#include "frame/arrow/members.h"

#include "frame/arrow/export.h"
#include "frame/arrow/import.h"

namespace cleave::core {
namespace {

constexpr const char* extension_key = "ARROW:extension:name";
constexpr const char* json_extension = "arrow.json";

bool is_text(const ArrowType& type) {
  const ArrowShape::Kind kind = type.value_type().shape.kind;
  return kind == ArrowShape::bytes || kind == ArrowShape::view;
}

bool is_map_of_texts(const ArrowType& type) { return type.format == "+m" && is_text(type.children[0].children[0]); }

const ArrowType& type_after(const ArrowType& type, const MemberPath::Step& step) {
  return step.key ? type.value_type().children[0].children[1] : type.value_type().children[step.member];
}

/// The step that takes the start of `path`, and how much of it. A name may itself hold dots, and the longest wins.
std::optional<std::pair<MemberPath::Step, std::size_t>> first_step(const ArrowType& type, std::string_view path) {
  if (is_map_of_texts(type)) {
    const ArrowType& value = type.children[0].children[1].value_type();
    const bool leads_on = value.shape.kind == ArrowShape::record || is_map_of_texts(value);
    const std::string_view key = leads_on ? path.substr(0, path.find('.')) : path;
    return std::pair(MemberPath::Step{.key = std::string(key)}, key.size());
  }
  std::optional<std::pair<MemberPath::Step, std::size_t>> longest;
  for (std::uint32_t member = 0; type.shape.kind == ArrowShape::record && member < type.children.size(); ++member) {
    const std::string& name = type.children[member].name;
    const bool fits = path.starts_with(name) && (path.size() == name.size() || path[name.size()] == '.');
    if (fits && (!longest || name.size() > longest->second)) longest.emplace(MemberPath::Step{member}, name.size());
  }
  return longest;
}

/// The value with this key among the entries at `at`. As in JSON, the last of several counts.
const char* value_in_map(const ArrowType& entry, const char* at, std::string_view key) {
  const char* found = nullptr;
  auto entries = load_unaligned<std::uint32_t>(at);
  for (at += sizeof entries; entries > 0; --entries, at = skip_opaque(entry, at)) {
    // The entry and its key each start with the byte that says that it is there.
    if (at[0] == 0 || at[1] == 0) continue;
    const std::string_view own(at + 6, load_unaligned<std::uint32_t>(at + 2));
    if (own == key) found = own.data() + own.size();
  }
  return found;
}

/// Where the member's opaque value starts, or null if there is none.
const char* find_member(const ArrowType& parent, std::span<const MemberPath::Step> steps, const char* at) {
  const ArrowType* type = &parent;
  for (const MemberPath::Step& step : steps) {
    if (at == nullptr || *at == 0) return nullptr;
    ++at;
    const std::vector<ArrowType>& children = type->value_type().children;
    if (step.key) at = value_in_map(children[0], at, *step.key);
    for (std::uint32_t member = 0; member < step.member; ++member) at = skip_opaque(children[member], at);
    type = &type_after(*type, step);
  }
  return at;
}

}  // namespace

ArrowType json_text_type(std::string name) {
  ArrowType type = ArrowType::make("u", std::move(name));
  type.metadata = {{extension_key, json_extension}, {"ARROW:extension:metadata", ""}};
  return type;
}

bool is_json_text(const ArrowType& type) {
  const auto extension = type.metadata.find(extension_key);
  return extension != type.metadata.end() && extension->second == json_extension && is_text(type);
}

std::optional<MemberPath> MemberPath::find(const ArrowType& parent, std::string_view path) {
  MemberPath found{.rest = std::string(path)};
  const ArrowType* type = &parent;
  while (found.rest && !is_text(*type)) {
    auto step = first_step(type->value_type(), *found.rest);
    if (!step) return std::nullopt;
    type = &type_after(*type, found.steps.emplace_back(std::move(step->first)));
    if (step->second == found.rest->size()) {
      found.rest.reset();
    } else {
      found.rest->erase(0, step->second + 1);
    }
  }
  found.type = *type;
  found.type.flags |= ARROW_FLAG_NULLABLE;
  return found;
}

MemberChunk take_member(const ArrowType& parent, const MemberPath& path, const Buffer& chunk) {
  const Values values = decode(chunk);
  MemberChunk taken;
  // Each member goes into a struct of its own, so that Arrow's layout can turn it into a value of any type.
  Array<char> bytes(0);
  Array<std::size_t> ends(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (const char* at = values.is_null(row) ? nullptr : find_member(parent, path.steps, values.texts[row].data())) {
      taken.is_found = true;
      bytes.push_back(1);
      bytes.append({at, skip_opaque(path.type, at)});
    }
    ends[row] = bytes.size();
  }
  const ArrowType batch_type = ArrowType::make("+s", "", {ArrowType::make("+s", "", {path.type})});
  const Buffer wrapped = encode_end_to_end(bytes, ends);
  const Released<ArrowArray> batch = ArrayBuilder(batch_type).build({&wrapped, 1});
  taken.chunk = import_chunk(path.type, *batch.children[0]->children[0], 0, values.size(), path.type.field());
  return taken;
}

Buffer encode_end_to_end(const Array<char>& bytes, std::span<const std::size_t> ends) {
  Values values{Storage::bytes};
  values.resize(ends.size());
  for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++]) {
    values.texts[row] = {bytes.data() + begin, ends[row] - begin};
    if (ends[row] == begin) values.set_null(row);
  }
  return encode(values);
}

}  // namespace cleave::core
