#include "base/hash.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "io/formats/file_tree/file_tree.h"
#include "io/text/column_parser.h"
#include "io/text/records_builder.h"
#include "io/tree.h"

namespace cleave::core {
namespace {

/// It stays in the cache between being read, hashed and written.
constexpr std::size_t block_size = std::size_t{256} << 10;

std::string_view text_of(const ListedFile& file, FileColumn column) {
  switch (column) {
    case FileColumn::folder: return file.folder();
    case FileColumn::name: return file.name();
    case FileColumn::stem: return file.stem();
    case FileColumn::extension: return file.extension();
    default: return file.path;
  }
}

/// The rows of a piece that `--where` keeps.
class PieceRows {
 public:
  PieceRows(const Work& work, const Table& table, const Piece& piece)
      : work_(work),
        table_(table),
        piece_(piece),
        file_(table.files[piece.file]),
        root_{file_.input.path, file_.input.name} {}

  /// The condition itself sees a path that `--fields` does not match, with null fields.
  void refuse_unmatched() const {
    if (table_.options.where.empty() || !piece_.rows || table_.options.format_option("fields") == nullptr) return;
    const Array<std::uint32_t> marks = decode_ids(kept(unmatched_section));
    const Buffer records = kept(records_section);
    FileRow row;
    for (std::size_t i = 0; i < marks.size(); ++i) {
      if (marks[i] == 0) continue;
      row.read(decode(records).texts[i]);
      fail_unmatched(root_, row.files.front());
    }
  }

  Buffer stored(std::size_t section) const {
    Block chunks;
    work_.spill()->restore(file_.groups[piece_.begin].stored.value(), section, 1, chunks);
    return chunks.front();
  }

  std::size_t size() const {
    return piece_.kept.empty() ? file_.groups[piece_.begin].rows.value() : piece_.kept_rows().size();
  }

  Buffer column(const ColumnRead& read) const {
    const std::uint32_t own = count_own_columns(table_.options);
    if (read.column >= own) return kept(first_column_section + read.column - own);
    const auto column = static_cast<FileColumn>(read.column);
    if (column == FileColumn::content) return wants_bytes(read) ? contents() : digests();
    return column == FileColumn::bytes || column == FileColumn::files ? counts(column) : names(column, read.shown);
  }

  Buffer field(const ColumnRead& read, Evidence& evidence) const {
    const Buffer chunk = column(read);
    Array<std::string_view> cells = decode(chunk).texts;
    for (std::string_view& cell : cells) {
      if (cell.empty()) cell = {};
      if (read.shown && !is_utf8(cell)) fail_encoding(cell);
    }
    return parse_cells(table_, file_, read, std::move(cells), evidence);
  }

 private:
  Buffer kept(std::size_t section) const { return piece_.filtered(stored(section)); }

  void for_each_row(const std::function<void(const FileRow&)>& visit) const {
    const Buffer records = kept(records_section);
    const Values values = decode(records);
    FileRow row;
    for (const std::string_view record : values.texts) {
      row.read(record);
      visit(row);
    }
  }

  [[noreturn]] void fail_encoding(std::string_view name) const {
    fail("the name ", quote(name), " in ", printable(root_.name.empty() ? "." : root_.name),
         " is not UTF-8, so no table can hold it; rename that file, or write the parts as folders");
  }

  Buffer names(FileColumn column, bool shown) const {
    RecordsBuilder texts(0);
    for_each_row([&](const FileRow& row) {
      for (const ListedFile& file : row.files) {
        if (shown && !is_utf8(file.path)) fail_encoding(file.path);
      }
      for (std::size_t i = 1; i < row.files.size() && column == FileColumn::partners; ++i)
        texts.bytes.append(cat(i > 1 ? partners_separator : "", row.files[i].path));
      texts.end_record(column == FileColumn::partners ? "" : text_of(row.files.front(), column));
    });
    const Buffer plain = std::move(texts).finish();
    return encode(decode(plain));
  }

  Buffer counts(FileColumn column) const {
    Values values;
    for_each_row([&](const FileRow& row) {
      std::uint64_t bytes = 0;
      for (const ListedFile& file : row.files) bytes += file.size;
      values.integers.push_back(static_cast<std::int64_t>(column == FileColumn::bytes ? bytes : row.files.size()));
    });
    return encode(values);
  }

  /// A key is only compared with others, so a digest serves, unless the bytes also go into a table or become text.
  bool wants_bytes(const ColumnRead& read) const {
    const bool is_selected = std::ranges::count(table_.selected, read.column) > 0 && !table_.options.columns.empty();
    if (read.shown || read.as_spelled || read.hashes_images || is_selected || table_.forced_types[read.column])
      return true;
    // The first scan of a table with a condition is that condition's.
    return !table_.options.where.empty() && !piece_.rows;
  }

  Buffer contents() const {
    RecordsBuilder out(0);
    Array<char> block;
    for_each_row([&](const FileRow& row) {
      const ListedFile& file = row.files.front();
      if (file.size > longest_record) {
        fail(printable(cat(root_.name, file.path)), " has ", size_text(file.size),
             ", but a value of 'content' may have at most ", size_text(longest_record));
      }
      read_listed_file(work_, root_, file, block, [&](std::string_view bytes) { out.bytes.append(bytes); });
      out.end_record({});
    });
    return std::move(out).finish();
  }

  Buffer digests() const {
    RecordsBuilder out(0);
    Array<char> block;
    for_each_row([&](const FileRow& row) {
      // The hash of all blocks so far, and that of the next.
      std::array<std::array<std::uint64_t, 2>, 2> chain{};
      const std::string_view both(reinterpret_cast<const char*>(chain.data()), sizeof chain);
      read_listed_file(work_, root_, row.files.front(), block, [&](std::string_view bytes) {
        chain[1] = wide_hash_bytes(bytes);
        chain[0] = wide_hash_bytes(both);
      });
      out.end_record(both.substr(0, sizeof chain[0]));
    });
    return std::move(out).finish();
  }

  const Work& work_;
  const Table& table_;
  const Piece& piece_;
  const TableFile& file_;
  Root root_;
};

}  // namespace

void fail_unmatched(const Root& root, const ListedFile& file) {
  fail(option("fields"), " does not match ", quote(file.path), " in ", printable(root.name.empty() ? "." : root.name),
       "; change the pattern, or leave such files out with ", option("where"));
}

void read_listed_file(const Work& work, const Root& root, const ListedFile& file, Array<char>& block,
                      const std::function<void(std::string_view)>& take) {
  work.throw_if_cancelled();
  const std::string name = cat(root.name, file.path);
  const auto reader = file_system_of(root.path).open_listed(cat(root.path, file.path), name, file.stamp());
  std::uint64_t done = 0;
  while (done < file.size) {
    work.throw_if_cancelled();
    block.resize(std::min<std::uint64_t>(block_size, file.size - done));
    if (reader->read_at(done, block) < block.size()) break;
    take(view_of(block));
    done += block.size();
  }
  if (done < file.size || reader->stamp() != file.stamp()) fail_changed({.name = name});
}

ParsedPiece read_file_columns(const Work& work, const Table& table, const Piece& piece,
                              std::span<const ColumnRead> reads) {
  const PieceRows rows(work, table, piece);
  rows.refuse_unmatched();
  ParsedPiece parsed;
  parsed.report.begin = piece.begin;
  parsed.report.end = piece.end;
  parsed.report.rows = rows.size();
  // The rows are filtered already, so that a file which is left out is never opened.
  const Piece filtered{.file = piece.file};
  for (const ColumnRead& read : reads) {
    if (table.declared_field(read.column) == nullptr) {
      Buffer chunk = rows.field(read, parsed.report.evidence.emplace_back());
      if (read.kept) parsed.chunks.push_back(std::move(chunk));
      continue;
    }
    ParsedPiece one = read_typed_columns(table, filtered, {&read, 1}, [&](auto columns, PieceReport& /*report*/) {
      return columns.empty() ? Block{} : Block{rows.column(read)};
    });
    parsed.report.evidence.push_back(one.report.evidence.front());
    if (read.kept) parsed.chunks.push_back(std::move(one.chunks.front()));
  }
  return parsed;
}

Buffer read_file_records(const Work& work, const Table& table, const Piece& piece) {
  const PieceRows rows(work, table, piece);
  rows.refuse_unmatched();
  return rows.stored(records_section);
}

}  // namespace cleave::core
