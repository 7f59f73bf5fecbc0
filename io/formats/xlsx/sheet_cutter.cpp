#include "io/formats/xlsx/sheet_cutter.h"

#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::size_t stride = std::size_t{512} << 10;
constexpr std::size_t longest_document = std::size_t{8} << 20;

struct RowStart {
  std::size_t offset = 0;
  /// With its colon, or empty.
  std::string prefix;
};

/// The last one that is among the `fresh` last bytes.
std::optional<RowStart> last_row_start(std::string_view xml, std::size_t fresh) {
  constexpr std::size_t longest_prefix = 16;
  const std::size_t found = xml.substr(xml.size() - fresh).rfind("row r=");
  if (found == std::string_view::npos) return std::nullopt;
  const std::size_t name = xml.size() - fresh + found;
  const std::size_t tag = xml.rfind('<', name);
  if (tag == std::string_view::npos || name - tag > longest_prefix) return std::nullopt;
  const std::string_view prefix = xml.substr(tag + 1, name - tag - 1);
  if (!prefix.empty() && (!prefix.ends_with(':') || prefix.find('>') != std::string_view::npos)) return std::nullopt;
  return RowStart{tag, std::string(prefix)};
}

}  // namespace

std::vector<std::string> SheetCutter::next(std::size_t count) {
  std::vector<std::string> documents;
  while (documents.size() < count && !has_ended_) documents.push_back(next_document());
  return documents;
}

std::string SheetCutter::next_document() {
  while (!has_ended_) {
    if (held_.size() > longest_document) fail("a sheet has no place to be cut");
    held_.resize(held_.size() + stride);
    const std::size_t fresh = xml_.fill(std::span(held_).last(stride));
    held_.resize(held_.size() - stride + fresh);
    has_ended_ = fresh < stride;
    if (!declaration_) declaration_ = held_.starts_with("<?xml") ? held_.substr(0, held_.find('>') + 1) : "";
    const auto row = has_ended_ ? std::nullopt : last_row_start(held_, fresh);
    if (!row) continue;
    const std::string& prefix = row->prefix;
    std::string document = std::exchange(held_, cat(*declaration_, "<", prefix, "worksheet><", prefix, "sheetData>"));
    held_.append(document, row->offset);
    document.resize(row->offset);
    document += cat("</", prefix, "sheetData></", prefix, "worksheet>");
    return document;
  }
  return std::exchange(held_, {});
}

}  // namespace cleave::core
