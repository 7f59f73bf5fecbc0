#pragma once

#include <vector>

#include "base/array.h"
#include "base/file.h"

namespace cleave::core {

/// A file below one of a table's folders, which are called its roots.
struct ListedFile {
  /// Relative to the root.
  std::string_view path{};
  /// Its stamp, in a form that millions can have.
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  std::string_view version{};

  FileStamp stamp() const { return {size, modified, std::string(version)}; }
  std::string_view folder() const;
  std::string_view name() const;
  std::string_view stem() const;
  /// Without the dot.
  std::string_view extension() const;
};

/// A row as its record holds it. The views point into the record.
struct FileRow {
  void read(std::string_view record);
  void append_to(Array<char>& records) const;

  std::uint32_t root = 0;
  /// One, or with `--together` all of one stem. The first gives the row its columns.
  std::vector<ListedFile> files{};
  /// Its row of the joined table, from JoinedRows::pack(). Empty if it has none.
  std::string_view joined{};
};

/// The rows of one root: row i has the files from starts[i] up to starts[i + 1].
struct FileRows {
  std::size_t size() const { return starts.size() - 1; }
  std::span<const ListedFile> of(std::size_t row) const { return {&files[starts[row]], starts[row + 1] - starts[row]}; }

  Array<ListedFile> files;
  Array<std::uint32_t> starts;
};

/// What the node that lists a table has to tell the user.
struct Remarks {
  std::vector<std::string> notes{};
  std::vector<std::string> warnings{};
};

/// Counts the cases of one kind, for a message that names the least of them.
struct Cases {
  void add(std::string_view name);
  /// Such as "3 files without a row, such as a.jpg".
  std::string text(std::string_view noun, std::string_view rest, std::string_view plural = {}) const;

  std::uint64_t count = 0;
  std::string example{};
};

}  // namespace cleave::core
