#include "api/file_options.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <iterator>
#include <utility>

#include "api/options.h"
#include "base/text.h"
#include "frame/schema.h"
#include "io/input/stream.h"

namespace cleave::core {
namespace {

std::string parse_separator(std::string_view text) {
  if (text == "tab") return "\t";
  if (text == "space") return " ";
  std::string separator;
  while (!text.empty()) {
    unsigned byte = 0;
    if (text.starts_with("\\x") && text.size() >= 4 &&
        std::from_chars(&text[2], &text[2] + 2, byte, 16).ptr == &text[2] + 2) {
      separator += static_cast<char>(byte);
      text.remove_prefix(4);
    } else {
      const bool escaped = text.starts_with("\\t") || text.starts_with("\\\\");
      separator += escaped && text[1] == 't' ? '\t' : text[0];
      text.remove_prefix(escaped ? 2 : 1);
    }
  }
  if (separator.empty() || separator.find_first_of("\"\r\n") != std::string::npos) {
    fail_usage("--sep takes some text without quotes or line ends, such as ';', '\\t', '::' or '\\x01'");
  }
  return separator;
}

std::pair<std::string, Type> parse_type(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const auto type = equals == std::string::npos ? std::nullopt : type_named(lower(trim(text.substr(equals + 1))));
  if (!type || type == Type::opaque) {
    fail_usage("--type takes COL=TYPE with bool, int, float, decimal, text, binary, uuid, date or timestamp, not ",
               quote(text));
  }
  return {text.substr(0, equals), *type};
}

}  // namespace

ReadOptions read_options(const Arguments& arguments) {
  arguments.exclusive({"header", "no-header"}, "they say the opposite");
  ReadOptions options{.quotes = !arguments.has("no-quotes"),
                      .skip = arguments.count("skip"),
                      .nulls = arguments.all("null"),
                      .date_format = arguments.text("date-format").value_or(""),
                      .encoding = arguments.text("encoding").value_or(""),
                      .columns = arguments.all("columns"),
                      .skip_bad_rows = arguments.has("skip-bad-rows"),
                      .keep_blank_rows = arguments.has("keep-blank-rows"),
                      .decimal_comma = arguments.has("decimal-comma"),
                      .chunk_size = arguments.size("chunk-size", largest_chunk_size).value_or(0),
                      .upload = arguments.has("upload") || arguments.has("download"),
                      .skip_first = arguments.count("skip-first"),
                      .skip_last = arguments.count("skip-last")};
  if (const auto format = arguments.text("format")) options.format = FileFormat::named(*format);
  if (const auto separator = arguments.text("sep")) options.separator = parse_separator(*separator);
  if (arguments.has("header") || arguments.has("no-header")) options.header = arguments.has("header");
  for (const std::string& type : arguments.all("type")) options.types.push_back(parse_type(type));
  for (const OptionInfo& option : all_options()) {
    if (option.takes == Takes::columns)
      std::ranges::copy(arguments.all(option.name), std::back_inserter(options.named_columns));
  }
  for (const char* option : {"type", "bins", "weight"}) {
    for (const std::string& text : arguments.all(option))
      options.named_columns.push_back(text.substr(0, text.rfind('=')));
  }
  if (!options.encoding.empty()) check_encoding(options.encoding);
  if (arguments.has("date-format") && options.date_format.find('%') == std::string::npos) {
    fail_usage("--date-format takes a format such as %d/%m/%Y or '%m/%d/%y %H:%M', not ", quote(options.date_format));
  }
  return options;
}

ReadOptions spelled_alike(const ReadOptions& table) {
  return {.nulls = table.nulls,
          .types = table.types,
          .date_format = table.date_format,
          .encoding = table.encoding,
          .decimal_comma = table.decimal_comma,
          .upload = table.upload,
          .is_lenient = true};
}

WriteOptions write_options(const Arguments& arguments) {
  arguments.exclusive({"rows-per-file", "per-file"}, "each says how a part is cut into files");
  arguments.exclusive({"per-file", "shuffle"}, "a shuffle mixes the rows of all files; see --rows-per-file");
  WriteOptions options{.output = arguments.text("output").value_or(""),
                       .only = arguments.text("only"),
                       .manifest = arguments.text("manifest").value_or(""),
                       .rows_per_file = arguments.count("rows-per-file", 1).value_or(0),
                       .per_file = arguments.has("per-file"),
                       .force = arguments.has("force"),
                       .dry_run = arguments.has("dry-run"),
                       .download = arguments.has("download") || arguments.has("upload")};
  if (const auto format = arguments.text("to")) check_writable(options.to.emplace(FileFormat::named(*format)));
  if (options.output == "-" && arguments.has("json")) {
    fail_usage("--json and -o - do not combine: both would go to standard output; see --manifest");
  }
  return options;
}

void check_writable(const FileFormat& format) {
  if (format.compression == Compression::zip) fail_usage("zip is only read; write .gz or .zst");
  if (format->is_binary && format.compression != Compression::none)
    fail_usage(format.name(), " would be of no use, since the format has its own compression");
}

}  // namespace cleave::core
