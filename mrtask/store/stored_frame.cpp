#include "mrtask/store/stored_frame.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"

namespace cleave::core {
namespace {

/// Deeper than any stored file, and shallow enough for the JSON library's recursion.
constexpr int deepest_nesting = 16;

struct Damaged : std::exception {};

/// Text as it is, and other bytes in hex.
Json bytes_json(std::string_view bytes) {
  if (printable(bytes) == bytes) return std::string(bytes);
  std::string hex;
  for (const char byte : bytes) hex += hex_text(static_cast<std::uint8_t>(byte)).substr(14);
  return {{"hex", std::move(hex)}};
}

std::string bytes_of_json(const Json& stored) {
  if (stored.is_string()) return stored.get<std::string>();
  const auto hex = stored.at("hex").get<std::string>();
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) bytes += static_cast<char>(stored_hex(hex.substr(at, 2)));
  return bytes;
}

bool is_shallow(const Json& value, int levels) {
  if (!value.is_structured()) return true;
  return levels > 0 &&
         std::all_of(value.begin(), value.end(), [=](const Json& inner) { return is_shallow(inner, levels - 1); });
}

std::string checksum_of(const Json& document) { return "xxh3:" + hex_text(hash_bytes(json_text(document))); }

}  // namespace

Json columns_json(const FrameInfo& frame) {
  Json columns = Json::array();
  for (const auto& [name, type, descriptor] : frame.schema) {
    columns.push_back({{"name", bytes_json(name)},
                       {"type", std::string(name_of(type.kind))},
                       {"bits", type.bits},
                       {"unsigned", type.is_unsigned},
                       {"scale", type.scale},
                       {"zone", bytes_json(type.zone)},
                       {"descriptor", bytes_json(descriptor)}});
  }
  return {{"columns", std::move(columns)}, {"format_notes", bytes_json(frame.format_notes)}};
}

FrameInfo frame_of_columns(const Json& stored) {
  FrameInfo frame;
  for (const Json& column : stored.at("columns")) {
    Field& field = frame.schema.emplace_back();
    const auto kind = type_named(column.at("type").get<std::string>());
    if (!kind) throw Damaged();
    field.name = bytes_of_json(column.at("name"));
    field.type.kind = *kind;
    column.at("bits").get_to(field.type.bits);
    column.at("unsigned").get_to(field.type.is_unsigned);
    column.at("scale").get_to(field.type.scale);
    field.type.zone = bytes_of_json(column.at("zone"));
    field.descriptor = bytes_of_json(column.at("descriptor"));
  }
  frame.format_notes = bytes_of_json(stored.at("format_notes"));
  return frame;
}

std::string StoredFormat::write(const Json& content) const {
  Json document{{"format", cat("cleave ", name)}, {"format_version", version}};
  document.update(content);
  const std::string checksum = checksum_of(document);
  document["checksum"] = checksum;
  return json_text(document);
}

void StoredFormat::read(std::string_view text, const std::string& file,
                        const std::function<void(const Json&)>& take) const {
  const auto fail_damaged = [&] { fail(printable(file), " is damaged, or is no ", name, " of cleave's"); };
  try {
    Json document = Json::parse(text);
    require_stored(document.at("format").get<std::string>() == cat("cleave ", name));
    if (const auto found = document.at("format_version").get<std::uint64_t>(); found > version) {
      fail(printable(file), " has format version ", found, ", but this cleave knows only up to ", version,
           "; upgrade it");
    }
    const auto checksum = document.at("checksum").get<std::string>();
    document.erase("checksum");
    require_stored(is_shallow(document, deepest_nesting) && checksum == checksum_of(document));
    take(document);
  } catch (const Json::exception&) {
    fail_damaged();
  } catch (const Damaged&) {
    fail_damaged();
  }
}

void require_stored(bool is_sound) {
  if (!is_sound) throw Damaged();
}

std::uint64_t stored_hex(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, 16);
  require_stored(error == std::errc() && end == text.data() + text.size());
  return number;
}

}  // namespace cleave::core
