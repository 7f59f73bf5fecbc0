#pragma once

// JSON records, one to a line or in one array. A column is a key of the records, or a dotted path into them.

#include "io/text/json_record.h"
#include "io/text/line_format.h"

namespace cleave::core {

/// What can be told against a line without parsing it: that it is no object, or is nested too deeply.
std::optional<std::string> json_shape_problem(std::string_view line);

struct JsonRecordAt {
  std::string_view record;
  std::uint64_t offset = 0;
};

/// Gives a head the keys and paths of the file's first records. Throws for a bad one, unless those are skipped.
void name_columns(const InputBytes& bytes, const ReadOptions& options, std::span<const JsonRecordAt> records,
                  FileHead& head);

FileHead read_jsonl_head(const InputBytes& bytes, const ReadOptions& options);

/// The rows of a piece, whichever of the two layouts its file has.
Records read_json_rows(const Work& work, const Table& table, const Piece& piece);
/// Lets every piece be read on its own. Only a scan can confirm where the records of an array start.
void make_pieces_certain(Job& job, Table& table);

/// The keys of all records, and then the paths among the named columns that some record has.
struct JsonNames {
  std::vector<std::string> keys;
  std::vector<std::string> paths;

  void add(const JsonNames& other);
};

JsonNames find_jsonl_names(Records& records, const ReadOptions& options);

Block parse_jsonl_columns(Records& records, const Table& table, const TableFile& file,
                          std::span<const ColumnRead> reads);

/// A chunk of plain texts: objects with the selected columns, whose values keep their bytes.
Buffer rewrite_jsonl_records(Records& records, const Table& table, const TableFile& file, bool plain_line_ends);

/// The value of a folder such as `year=2024` as a member's: an integer, a string or null.
std::string json_of_folder_value(const std::optional<std::string>& text);

}  // namespace cleave::core
