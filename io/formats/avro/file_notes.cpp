#include "io/formats/avro/file_notes.h"

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core::avro {
namespace {

constexpr std::string_view notes_prefix = "avro:";

}  // namespace

FileNotes FileNotes::of(const std::string& packed) {
  return packed.empty() ? FileNotes{} : unpack<FileNotes>({packed, {}});
}

std::string FileNotes::packed() const { return pack(*this).head; }

std::string notes_of(const Header& header) { return cat(notes_prefix, header.with_own_marker()); }

std::optional<Header> header_in(const std::string& format_notes) {
  if (!format_notes.starts_with(notes_prefix)) return std::nullopt;
  return Header::of(std::string_view(format_notes).substr(notes_prefix.size()));
}

std::string schema_of(const Table& table, const FileNotes& notes) {
  return notes.schema.empty() ? header_in(table.head.format_notes).value().schema : notes.schema;
}

}  // namespace cleave::core::avro
