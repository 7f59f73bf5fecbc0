#include "ops/table/input_options.h"

#include <charconv>

#include "base/text.h"
#include "frame/schema.h"
#include "io/file_system.h"
#include "io/filter/condition.h"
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
  if (separator.empty() || separator.find_first_of("\"\r\n") != std::string::npos)
    fail_usage(option("sep"), " takes some text without quotes or line ends, such as ';', '\\t', '::' or '\\x01'");
  return separator;
}

constexpr const char* type_names = "bool, int, float, decimal, text, binary, uuid, date or timestamp";

std::pair<std::string, Type> parse_type(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const auto type = equals == std::string::npos ? std::nullopt : type_named(lower(trim(text.substr(equals + 1))));
  if (!type || type == Type::opaque)
    fail_usage(option("type"), " takes COL=TYPE with ", type_names, ", not ", quote(text));
  return {text.substr(0, equals), *type};
}

std::string checked_date_format(const std::string& text) {
  if (text.find('%') != std::string::npos) return text;
  fail_usage(option("date-format"), " takes a format such as %d/%m/%Y or '%m/%d/%y %H:%M', not ", quote(text));
}

void declare_format_option(OptionSet& options, const FormatOption& own, ReadOptions& reading) {
  Takes takes = own.is_path ? Takes::path : Takes::text;
  if (own.placeholder.empty()) takes = Takes::nothing;
  options.add(takes, own.name, own.placeholder, std::string(own.help), [&own, &reading](const std::string& value) {
    if (own.check != nullptr) own.check(value);
    reading.format_options.emplace_back(own.name, value);
  });
  if (!own.needs.empty()) options.needs({own.name}, own.needs);
}

/// Another folder's content must be read in the same form, to be compared.
ReadOptions reading_of_other_files(const ReadOptions& reading) {
  const TableFormat* tree = tree_format_of(reading);
  ReadOptions other{.format = FileFormat{tree}, .types = reading.types, .upload = reading.upload, .is_lenient = true};
  const std::string content(tree->content_column);
  for (const std::string& list : reading.columns) {
    if (match_column(split_at(list, ','), content)) other.columns = {content};
  }
  return other;
}

/// The frame that the operands name. A word that can be no file must be one.
std::optional<FrameHandle> named_frame(const Context& context, const std::vector<std::string>& operands) {
  if (!context.has_frames || operands.size() != 1) return std::nullopt;
  const std::string& word = operands.front();
  const bool could_be_files = word.find_first_of("/*?[") != std::string::npos || FileFormat::of_path(word) ||
                              stat_file(word).kind != FileInfo::missing;
  if (could_be_files && std::ranges::count(list_frames(*context.node()), word, &FrameEntry::name) == 0)
    return std::nullopt;
  return FrameHandle::open(context.node(), word);
}

}  // namespace

void InputOptions::declare(OptionSet& options, bool writes) {
  using enum Takes;
  using Text = const std::string&;
  options.section("Reading", &given);
  options.add(text, "format", "FORMAT", format_names() + ", whatever the extension",
              [this](Text name) { reading.format = FileFormat::named(name); });
  options.add(text, "sep", "TEXT", R"(the separator, such as ';', '\t', '::' or '\x01')",
              [this](Text value) { reading.separator = parse_separator(value); });
  options.add(nothing, "header", "", "the first row names the columns", [this](Text) { reading.header = true; });
  options.add(nothing, "no-header", "", "the first row is data", [this](Text) { reading.header = false; });
  options.exclusive({"header", "no-header"}, "they say the opposite");
  options.add(nothing, "no-quotes", "", "quotes are plain characters", [this](Text) { reading.quotes = false; });
  options.count("skip", reading.skip, "N", "exactly N lines stand above the table");
  options.count("skip-first", reading.skip_first, "N",
                "leave out the first N rows of each file, such as units under the header");
  options.count("skip-last", reading.skip_last, "N", "leave out the last N rows of each file, such as totals");
  options.list(texts, "null", reading.nulls, "TEXT", "this is null in every column");
  options.add(texts, "type", "COL=TYPE", type_names, [this, &options](Text value) {
    options.named_columns.push_back(reading.types.emplace_back(parse_type(value)).first);
  });
  options.flag("decimal-comma", reading.decimal_comma, "1,5 is a number, as it always is between semicolons");
  options.add(text, "date-format", "FORMAT", "such as %d/%m/%Y",
              [this](Text value) { reading.date_format = checked_date_format(value); });
  options.add(text, "encoding", "NAME", "such as windows-1252 or utf-16",
              [this](Text name) { check_encoding(reading.encoding = name); });
  declare_columns(options);
  options.flag("skip-bad-rows", reading.skip_bad_rows, "set malformed rows aside, such as those with too few fields");
  options.flag("keep-blank-rows", reading.keep_blank_rows, "read bare separators as a row of nulls");
  for (const TableFormat* format : all_formats()) {
    for (const FormatOption& own : format->own_options) {
      if (!own.is_for_writing) declare_format_option(options, own, reading);
    }
  }
  options.section("Writing");
  for (const TableFormat* format : all_formats()) {
    for (const FormatOption& own : format->own_options) {
      if (own.is_for_writing && writes) declare_format_option(options, own, reading);
    }
  }
  declare_transfer(options, true, writes);
  declare_chunk_size(options, reading.chunk_size);
  options.finally([this, &options] { reading.named_columns = options.named_columns; });
}

void InputOptions::declare_for_saving(OptionSet& options) {
  declare_columns(options);
  declare_transfer(options, false, true);
  options.finally([this, &options] { reading.named_columns = options.named_columns; });
}

void InputOptions::declare_columns(OptionSet& options) {
  options.columns("columns", reading.columns, "keep only these, in this order");
  options.add(Takes::text, "where", "EXPR",
              "take only these rows; SQL, such as \"age >= 18 AND city IN ('Oslo', 'Rome')\"",
              [this, &options](const std::string& text) {
                for (const Operand& column : Condition::parse(reading.where = text).columns)
                  options.named_columns.push_back(column.text);
              });
}

void InputOptions::declare_transfer(OptionSet& options, bool reads, bool writes) {
  options.section("Files that the nodes do not see");
  const std::string help = "this process reads and writes the files";
  if (reads) options.flag("upload", reading.upload, help);
  if (writes) options.flag("download", reading.upload, reads ? "the same" : help);
}

TableRef InputOptions::table(const Context& context, std::vector<std::string> operands) const {
  if (auto frame = named_frame(context, operands)) return table(std::move(*frame));
  return {std::nullopt, std::move(operands), reading};
}

TableRef InputOptions::table(FrameHandle frame) const {
  for (const GivenOption& each : given) {
    const bool selects = each.name == "columns" || each.name == "where";
    if (each.is_inherited || selects || (each.name == "date-format" && parses_times)) continue;
    const std::string& name = frame.entry().name;
    fail_usage(option(each.name), " says how to read files, but ",
               name.empty() ? "this is a table" : quote(name) + " is a frame; give it to load");
  }
  return {std::move(frame), {}, reading};
}

TableRef InputOptions::side_table(const Context& context, std::vector<std::string> operands) const {
  if (auto frame = named_frame(context, operands)) return {std::move(frame)};
  if (tree_format_of(reading) != nullptr && stat_file(operands.front()).kind == FileInfo::folder)
    return {std::nullopt, std::move(operands), reading_of_other_files(reading)};
  return {std::nullopt,
          std::move(operands),
          {.nulls = reading.nulls,
           .types = reading.types,
           .date_format = reading.date_format,
           .encoding = reading.encoding,
           .decimal_comma = reading.decimal_comma,
           .upload = reading.upload,
           .is_lenient = true}};
}

TableRef InputOptions::second_table(const Context& context, std::vector<std::string> operands) const {
  if (auto frame = named_frame(context, operands)) return {std::move(frame)};
  return {std::nullopt, std::move(operands), reading};
}

void declare_chunk_size(OptionSet& options, std::uint64_t& field) {
  options.section(common_section);
  options.size("chunk-size", field, "bytes of input in each chunk, such as 4MiB", largest_chunk_size);
}

}  // namespace cleave::core
